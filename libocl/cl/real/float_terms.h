// The coefficients of the polynomials for floats, lowest power first. Each comment gives the identity, the range of
// P's argument, and the error that the fit leaves in the function.

// e^x = 1 + x + x^2 P(x); [-0.347, 0.347]; 2^-26.1
#define EXP_TERMS 0x1.fffffep-2f, 0x1.5554b4p-3f, 0x1.5556f2p-5f, 0x1.12256ap-7f, 0x1.6b9cc4p-10f

// sinh x = x + x^3 P(x^2); [0, 0.1205]; 2^-26.1
#define SINH_TERMS 0x1.5554aep-3f, 0x1.122938p-7f

// cosh x = 1 + x^2 P(x^2); [0, 0.1205]; 2^-33.2
#define COSH_TERMS 0x1p-1f, 0x1.5554e6p-5f, 0x1.6d4f38p-10f

// tanh x = x + x^3 P(x^2); [0, 0.36]; 2^-23.5
#define TANH_TERMS -0x1.555368p-2f, 0x1.10a724p-3f, -0x1.abb948p-5f, 0x1.ff9e48p-7f

// log(1 + x) = x + x^2 P(x); [-0.293, 0.4144]; 2^-25.0
#define LOG_TERMS \
    -0x1.fffffap-2f, 0x1.5556f2p-2f, -0x1.0004a8p-2f, 0x1.98d2fep-3f, -0x1.535be8p-3f, 0x1.31836ap-3f, \
    -0x1.2509d4p-3f, 0x1.65d27ap-4f

// c atanh x = c x + x^3 P(x^2), with c = 2 / ln 2; [0, 0.0295]; 2^-30.2
#define LOG2_WIDE_TERMS 0x1.ec70d4p-1f, 0x1.274bbp-1f, 0x1.b97146p-2f

// sin x = x + x^3 P(x^2); [0, 0.63]; 2^-27.8
#define SIN_TERMS -0x1.555544p-3f, 0x1.1106c4p-7f, -0x1.991b7ep-13f

// cos x = 1 + x^2 P(x^2); [0, 0.63]; 2^-32.7
#define COS_TERMS -0x1p-1f, 0x1.55554ap-5f, -0x1.6c0c12p-10f, 0x1.99dd76p-16f

// asin x = x + x^3 P(x^2); [0, 0.25]; 2^-27.6
#define ASIN_TERMS 0x1.5555cap-3f, 0x1.33016ap-4f, 0x1.748a28p-5f, 0x1.8bb56ap-6f, 0x1.59cc6cp-5f

// atan x = x + x^3 P(x^2); [0, 1]; 2^-25.8
#define ATAN_TERMS \
    -0x1.5554dcp-2f, 0x1.9978ecp-3f, -0x1.230a94p-3f, 0x1.b4deb4p-4f, -0x1.355104p-4f, 0x1.61efa8p-5f, \
    -0x1.0c1a12p-6f, 0x1.7eadc4p-9f

// erf x = x P(x^2); [0, 1]; 2^-24.1
#define ERF_TERMS 0x1.20dd74p0f, -0x1.812654p-2f, 0x1.ce0862p-4f, -0x1.b5ae7ap-6f, 0x1.42b3f6p-8f, -0x1.2915aep-11f

// erf x = 1 - 2^P(x); [1, 4]; 2^-25.8
#define ERF_TAIL_TERMS \
    -0x1.ef62fap-9f, -0x1.9cc52ap0f, -0x1.e34368p-1f, -0x1.065d3p-3f, 0x1.5e8fcap-6f, -0x1.b59bd4p-10f

// erfc x = e^(-x^2) P(x / (x + 2) - 1/2) / (x + 2); [-0.5, 0.336]; 2^-25.3
#define ERFC_TERMS \
    0x1.058672p0f, -0x1.5fd38cp0f, 0x1.1e2dbep0f, -0x1.2a7d78p-2f, -0x1.6049aep-2f, 0x1.a5f2fp-3f, 0x1.8e988p-3f, \
    -0x1.7f51e4p-4f, -0x1.14b918p-3f, -0x1.732772p-6f

// gamma x = x^(x - 1/2) e^-x P(1 / x); [0.0049, 0.5]; 2^-28.2
#define GAMMA_TERMS 0x1.40d932p1f, 0x1.abcbep-3f, 0x1.1de028p-7f, -0x1.c4b79p-8f, 0x1.177fa6p-13f, 0x1.e9cf6ep-11f

// lgamma(2 + x) = x P(x); [-0.5, 0.5]; 2^-25.0
#define LGAMMA_NEAR_TWO_TERMS \
    0x1.b0ee6p-2f, 0x1.4a34cap-2f, -0x1.13e06ep-4f, 0x1.513b0cp-6f, -0x1.e31646p-8f, 0x1.77a854p-9f, -0x1.54fef2p-10f, \
    0x1.3bf9eep-11f

// lgamma x = (x - 1/2) (log x - 1) + P(1 / x); [0, 0.4]; 2^-24.8
#define LGAMMA_TERMS 0x1.acfe3ap-2f, 0x1.5553c4p-4f, 0x1.bedddap-16f, -0x1.85297p-9f, 0x1.44f858p-11f

// sin(2 pi x) = x P(x^2); [0, 0.25]; 2^-17.2
#define RELAXED_SIN_TERMS 0x1.921ddcp2f, -0x1.4aa7bep5f, 0x1.45807cp6f, -0x1.2a14a6p6f, 0x1.06d032p5f

// cos(2 pi x) = 1 + x^2 P(x^2); [0, 0.25]; 2^-20.1
#define RELAXED_COS_TERMS -0x1.3bd326p4f, 0x1.03b89ep6f, -0x1.5525ep6f, 0x1.d6d362p5f, -0x1.529ebap4f

// e^x = 1 + x P(x); [-0.5, 0.5]; 2^-25.1
#define RELAXED_EXP_TERMS 0x1.000004p0f, 0x1.ffffdcp-2f, 0x1.55505cp-3f, 0x1.556218p-5f, 0x1.13c8a8p-7f, 0x1.695986p-10f

// acos x = sqrt(1 - x) P(x); [0, 1]; 2^-14.4
#define RELAXED_ACOS_TERMS 0x1.921b1p0f, -0x1.b248f6p-3f, 0x1.2f84p-4f, -0x1.311eb6p-6f

// atan x = x + x^3 P(x^2); [0, 1]; 2^-14.8
#define RELAXED_ATAN_TERMS -0x1.5419fap-2f, 0x1.7e96f6p-3f, -0x1.816946p-4f, 0x1.96f7cep-6f
