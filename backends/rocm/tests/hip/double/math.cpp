// Stand-ins for the instructions that AMD's math library is built on. Where the hardware
// approximates, these round correctly, so the errors that the tests see are the library's own.

#include <algorithm>
#include <cmath>
#include <cstdint>

#define INSTRUCTION(name, signature) \
  signature asm("amdgcn." name);     \
  signature

#define FOR_EACH_WIDTH(T, suffix)                                                               \
  INSTRUCTION("rcp." suffix, T reciprocal(T x)) { return 1 / x; }                               \
  INSTRUCTION("sqrt." suffix, T root(T x)) { return std::sqrt(x); }                             \
  INSTRUCTION("rsq." suffix, T reciprocal_root(T x)) { return 1 / sqrtl(x); }                   \
  INSTRUCTION("exp2." suffix, T power_of_two(T x)) { return std::exp2(x); }                     \
  INSTRUCTION("log." suffix, T logarithm(T x)) { return std::log2(x); }                         \
  INSTRUCTION("frexp.mant." suffix, T mantissa(T x)) {                                          \
    int exponent;                                                                               \
    return std::frexp(x, &exponent);                                                            \
  }                                                                                             \
  INSTRUCTION("frexp.exp.i32." suffix, int exponent_of(T x)) {                                  \
    return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;                                  \
  }                                                                                             \
  INSTRUCTION("fract." suffix, T fraction(T x)) {                                               \
    return std::min(x - std::floor(x), std::nextafter(T(1), T(0)));                             \
  }

FOR_EACH_WIDTH(float, "f32")
FOR_EACH_WIDTH(double, "f64")

// 53 bits of 2/pi, from the place that matters for reducing x.
INSTRUCTION("trig.preop.f64", double bits_of_two_over_pi(double x, uint32_t segment)) {
  static const char HEX[] =
      "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424d"
      "d2e006492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639"
      "835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f6d367ecf27cb09b74f46"
      "3f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b6bab";
  int exponent = __builtin_bit_cast(uint64_t, x) >> 52 & 0x7ff;
  int shift = 53 * (segment & 31) + std::max(exponent - 1077, 0);
  uint64_t bits = 0;
  for (int at = shift; at < shift + 53; at++) {
    char digit = at <= 1200 ? HEX[at / 4] : '0';
    int value = digit <= '9' ? digit - '0' : digit - 'a' + 10;
    bits = bits << 1 | (value >> (3 - at % 4) & 1);
  }
  return std::ldexp(double(bits), -53 - shift + (exponent >= 1968 ? 128 : 0));
}
