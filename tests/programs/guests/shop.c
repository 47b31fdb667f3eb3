// A guest whose time is nearly all in one division, which is inlined into its caller.
typedef unsigned long long u64;

static unsigned table[4096];

static inline u64 bucket(u64 key, u64 buckets) {
  return key / buckets / (buckets + 2) % (buckets + 4);  // hot
}

__attribute__((noinline)) static u64 count_orders(u64 sum) {
  for (unsigned i = 0; i < 100000; i++) sum = bucket(~sum, (i & 7) + 3);  // calls bucket
  return sum + table[sum & 4095]++;
}

__attribute__((export_name("run"))) unsigned run(unsigned rounds) {
  u64 sum = 1;
  while (rounds--) sum += count_orders(sum);  // calls count_orders
  return sum;
}
