int factor(void)
{
    return clamp(9, 0, 7);
}
