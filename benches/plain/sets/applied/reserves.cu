constexpr int AGES = 111, DECREASING = 1, ENDOWMENT = 2;
constexpr double EXPENSE = 4.5;

struct Policy {
  double sum_assured, premium;
  unsigned short age, term, product, table;
};

KERNEL reserves_plain(OUT(double) values, IN(Policy) policies, IN(double) mortality,
                      IN(double) discounts, double lapse, int n) {
  if (X >= n) return;
  Policy policy = policies[X];
  const double* rates = &mortality[policy.table * AGES];
  double run_off = policy.product == DECREASING ? policy.sum_assured / policy.term : 0;
  double at_maturity = policy.product == ENDOWMENT ? policy.sum_assured : 0;
  double in_force = 1, cover = policy.sum_assured, value = 0;
  for (int month = 0; month < policy.term; month++) {
    double dying = rates[(policy.age + month) / 12];
    double net =
        (EXPENSE - policy.premium) * discounts[month] + dying * cover * discounts[month + 1];
    value += in_force * net;
    in_force *= (1 - dying) * (1 - lapse);
    cover -= run_off;
  }
  values[X] = value + in_force * at_maturity * discounts[policy.term];
}
