int factor(void);
#define FACTOR factor()
#include "../scale.cl"
