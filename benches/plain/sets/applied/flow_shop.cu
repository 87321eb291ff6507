constexpr int JOBS = 50, MACHINES = 20;

struct Task {
  u32 minutes[MACHINES], due, penalty;
};

KERNEL flow_shop_plain(OUT(u32) costs, IN(u8) orders, IN(Task) tasks, int n) {
  if (X >= n) return;
  u32 free_at[MACHINES] = {}, cost = 0;
  for (int place = 0; place < JOBS; place++) {
    const Task& task = tasks[orders[X * JOBS + place]];
    u32 done = 0;
    for (int machine = 0; machine < MACHINES; machine++) {
      done = max(free_at[machine], done) + task.minutes[machine];
      free_at[machine] = done;
    }
    cost += task.penalty * (done > task.due ? done - task.due : 0);
  }
  costs[X] = cost;
}
