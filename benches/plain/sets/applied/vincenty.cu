constexpr double MAJOR = 6378137, FLATTENING = 1 / 298.257223563, MINOR = MAJOR * (1 - FLATTENING);
constexpr double RADIANS = 3.14159265358979323846 / 180;

struct Place {
  double latitude, longitude;
};

DEVICE void reduced(double latitude, double& sine, double& cosine) {
  double tangent = (1 - FLATTENING) * tan(latitude * RADIANS);
  cosine = 1 / sqrt(1 + tangent * tangent);
  sine = tangent * cosine;
}

DEVICE double distance(Place from, Place to) {
  double sin1, cos1, sin2, cos2;
  reduced(from.latitude, sin1, cos1);
  reduced(to.latitude, sin2, cos2);
  double apart = (to.longitude - from.longitude) * RADIANS, lambda = apart;
  for (int step = 0; step < 100; step++) {
    double sin_lambda, cos_lambda;
    sincos(lambda, &sin_lambda, &cos_lambda);
    double east = cos2 * sin_lambda, north = cos1 * sin2 - sin1 * cos2 * cos_lambda;
    double sin_arc = sqrt(east * east + north * north);
    if (sin_arc == 0) return 0;
    double cos_arc = sin1 * sin2 + cos1 * cos2 * cos_lambda;
    double arc = atan2(sin_arc, cos_arc);
    double sin_azimuth = cos1 * east / sin_arc;
    double tilt = 1 - sin_azimuth * sin_azimuth;
    double mid = tilt == 0 ? 0 : cos_arc - 2 * sin1 * sin2 / tilt;
    double c = FLATTENING / 16 * tilt * (4 + FLATTENING * (4 - 3 * tilt));
    double second = cos_arc * (2 * mid * mid - 1);
    double series = arc + c * sin_arc * (mid + c * second);
    double next = apart + (1 - c) * FLATTENING * sin_azimuth * series;
    if (fabs(next - lambda) < 1e-12) {
      double u = tilt * (MAJOR * MAJOR / (MINOR * MINOR) - 1);
      double a = 1 + u / 16384 * (4096 + u * (u * (320 - 175 * u) - 768));
      double b = u / 1024 * (256 + u * (u * (74 - 47 * u) - 128));
      double third = mid * (4 * sin_arc * sin_arc - 3) * (4 * mid * mid - 3);
      double excess = b * sin_arc * (mid + b / 4 * (second - b / 6 * third));
      return MINOR * a * (arc - excess);
    }
    lambda = next;
  }
  return nan("");
}

KERNEL vincenty_plain(OUT(double) metres, IN(Place) from, IN(Place) to, int n) {
  if (X < n) metres[X] = distance(from[X], to[X]);
}
