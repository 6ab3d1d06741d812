// The coefficients of the polynomials for doubles, lowest power first. Each comment gives the identity, the range of
// P's argument, and the error that the fit leaves in the function.

// e^x = 1 + x + x^2 P(x); [-0.347, 0.347]; 2^-55.6
#define EXP_TERMS \
    0x1.0000000000005p-1, 0x1.555555555554bp-3, 0x1.55555555521fep-5, 0x1.11111111159d5p-7, 0x1.6c16c17eef05bp-10, \
    0x1.a01a0183e8d65p-13, 0x1.a019a74b6d87fp-16, 0x1.71de6bd7bf5f9p-19, 0x1.28a20080d8ea3p-22, 0x1.ae92fbde281d5p-26

// sinh x = x + x^3 P(x^2); [0, 0.1205]; 2^-61.7
#define SINH_TERMS \
    0x1.5555555555559p-3, 0x1.111111110f626p-7, 0x1.a01a01b02324p-13, 0x1.71ddf7a61bcdep-19, 0x1.af6008a10d421p-26

// cosh x = 1 + x^2 P(x^2); [0, 0.1205]; 2^-58.0
#define COSH_TERMS \
    0x1.000000000000cp-1, 0x1.555555554fd5bp-5, 0x1.6c16c1864245ep-10, 0x1.a01994f1e83b4p-16, 0x1.28b1cc03bb1d6p-22

// 2 atanh x = 2 x + x^3 P(x^2); [0, 0.0295]; 2^-59.5
#define LOG_TERMS \
    0x1.5555555555593p-1, 0x1.999999997f96ep-2, 0x1.2492494236c1cp-2, 0x1.c71c51cab467bp-3, 0x1.74664cdeccb5dp-3, \
    0x1.39a0385d518eep-3, 0x1.2f158d063446p-3

// c atanh x = c x + x^3 (d + P(x^2)), with c = 2 / ln 2 and d = c / 3 rounded; [0, 0.0295]; 2^-66.7
#define LOG2_WIDE_TERMS \
    -0x1.2ebefb0fabc31p-55, 0x1.2776c50ef9f35p-1, 0x1.a61762a717a1ap-2, 0x1.484b1441f5707p-2, 0x1.0c9a5b204f1f4p-2, \
    0x1.c6a22b367e11p-3, 0x1.877bce44bac61p-3, 0x1.879e1b08c760cp-3

// sin x = x + x^3 P(x^2); [0, 0.63]; 2^-57.7
#define SIN_TERMS \
    -0x1.5555555555547p-3, 0x1.111111110f566p-7, -0x1.a01a019bab22ep-13, 0x1.71de351c7557fp-19, \
    -0x1.ae5e1d5353b71p-26, 0x1.5d7d864ed10ep-33

// cos x = 1 + x^2 P(x^2); [0, 0.63]; 2^-63.7
#define COS_TERMS \
    -0x1p-1, 0x1.5555555555549p-5, -0x1.6c16c16c14bcfp-10, 0x1.a01a019c24eep-16, -0x1.27e4f7a4edeacp-22, \
    0x1.1ee9a7a8cec63p-29, -0x1.8f8b742ed8e41p-37

// asin x = x + x^3 P(x^2); [0, 0.25]; 2^-55.9
#define ASIN_TERMS \
    0x1.5555555555387p-3, 0x1.333333336f853p-4, 0x1.6db6db41d6c48p-5, 0x1.f1c72c6c3f313p-6, 0x1.6e89ef94b5851p-6, \
    0x1.1c6c2620bc8e1p-6, 0x1.c6f89db95053p-7, 0x1.8ee3d69952566p-7, 0x1.aaba9310bdce4p-8, 0x1.40ad443a5cddp-6, \
    -0x1.0aedc7e878795p-6, 0x1.05cc0063159b4p-5

// atan x = x + x^3 P(x^2); [0, 1]; 2^-54.7
#define ATAN_TERMS \
    -0x1.555555555544cp-2, 0x1.999999998411p-3, -0x1.2492491fa2122p-3, 0x1.c71c709e19678p-4, -0x1.745d0230f6154p-4, \
    0x1.3b12b2e7fa18bp-4, -0x1.11089cfa08fc5p-4, 0x1.e17816c1beae7p-5, -0x1.ad32b83384d28p-5, 0x1.7ee3ef0db8d8ap-5, \
    -0x1.4f450fd83339cp-5, 0x1.1715b9031e207p-5, -0x1.a72647fc67a87p-6, 0x1.162bd58ab8c78p-6, -0x1.2cf6c75433226p-7, \
    0x1.f96b521c1baffp-9, -0x1.31292097eb4d8p-10, 0x1.d3b8fb53aeaa2p-13, -0x1.53e4014860748p-16

// erf x = x P(x^2); [0, 1]; 2^-55.9
#define ERF_TERMS \
    0x1.20dd750429b6dp0, -0x1.812746b0379a8p-2, 0x1.ce2f21a040633p-4, -0x1.b82ce311f3d1fp-6, 0x1.565bccfa44ed8p-8, \
    -0x1.c02db09d82751p-11, 0x1.f9a2c712d7482p-14, -0x1.f4cb30d625749p-17, 0x1.b9898d585a342p-20, \
    -0x1.5c469ea934104p-23, 0x1.d8e388afd8128p-27, -0x1.b1207c34ca982p-31

// erfc x = e^(-x^2) P(x / (x + 4) - 1/2) / (x + 4); [-0.5, 0.373]; 2^-53.5
#define ERFC_TERMS \
    0x1.18932bf08e154p0, -0x1.f3fe31ecb49bep0, 0x1.8be202d26c7a3p1, -0x1.14eacb1ad03eep2, 0x1.52cac2370c3d3p2, \
    -0x1.645fd8a4b6f8dp2, 0x1.38dbd2ca0f479p2, -0x1.b00c052da3fbdp1, 0x1.908f46669a36cp0, -0x1.269b5243a458bp-3, \
    -0x1.dd27ff9716899p-2, 0x1.72cdd08fff059p-2, -0x1.e86711644597p-7, -0x1.3c776fc335d37p-3, 0x1.3b9737a29499ap-4, \
    0x1.800851db8cc78p-5, -0x1.cc17ce2108771p-5, -0x1.74ff6d93a0496p-7, 0x1.19ab452d69491p-5, 0x1.83b0770e8c522p-8, \
    -0x1.16593230cae33p-6, -0x1.0595d3fd5f8a6p-7

// gamma x = x^(x - 1/2) e^-x P(1 / x); [0.0049, 0.5]; 2^-54.0
#define GAMMA_TERMS \
    0x1.40d931ff62703p1, 0x1.abcc42a9dbd76p-3, 0x1.1d32d7066bdfcp-7, -0x1.b879276a43fbp-8, -0x1.2d998a382093p-11, \
    0x1.01b869b61a237p-9, 0x1.575cc7c0cad1fp-13, -0x1.6e1fec0804621p-10, -0x1.4151f70d9f3dbp-11, 0x1.018a4e83ebbfp-8, \
    -0x1.15ad7b9402a4ep-8, 0x1.75efcd20e6ed5p-12, 0x1.c7a496e56c678p-9, -0x1.b88c79617d335p-9, 0x1.1cdd094540f3ep-10

// lgamma(2 + x) = x P(x); [-0.5, 0.5]; 2^-56.2
#define LGAMMA_NEAR_TWO_TERMS \
    0x1.b0ee6072093cep-2, 0x1.4a34cc4a60fa6p-2, -0x1.13e001a55757cp-4, 0x1.51322ac7d7c0ep-6, -0x1.e404fc21cac93p-8, \
    0x1.7add6eaf3ef58p-9, -0x1.38ac5c03df4b2p-10, 0x1.0b36aec1639e9p-11, -0x1.d3fd674056201p-13, \
    0x1.a1281374cf6e8p-14, -0x1.78d965c5bacc9p-15, 0x1.57ffe79d96eap-16, -0x1.3d450f2c63b4dp-17, \
    0x1.26be910bc4085p-18, -0x1.094806961a4a8p-19, 0x1.e49ce968ab445p-21, -0x1.36d7585623be8p-21, \
    0x1.3d5f12df0d1fdp-22

// lgamma x = (x - 1/2) (log x - 1) + P(1 / x); [0, 0.4]; 2^-53.6
#define LGAMMA_TERMS \
    0x1.acfe390c97d69p-2, 0x1.5555555555c86p-4, -0x1.4188258cc7cbfp-38, -0x1.6c16bec456c93p-9, -0x1.71b9304d70d96p-27, \
    0x1.a037e32625f89p-11, -0x1.8dc2d0c39d5p-19, -0x1.2a2b2fa85a694p-11, -0x1.553ae02f049eep-13, \
    0x1.8e9e3c5e50b1cp-10, -0x1.dea68b4cf3c6bp-10, 0x1.5a26640a6264cp-11, 0x1.b3d1dabf8b5ap-12, -0x1.69d9243da802cp-12
