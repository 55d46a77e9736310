// Each function divides by its argument, in code that all of them repeat.
int table[16];

#define EXPORT(name) __attribute__((export_name(#name))) int name

EXPORT(first)(int n) {
  table[0] += 1;
  table[5] = table[4] * table[3] + table[9];
  table[6] = table[5] / n + table[7] * table[8];
  return table[10];
}

EXPORT(second)(int n) {
  if (table[1] > n) return 2;
  table[5] = table[4] * table[3] + table[9];
  table[6] = table[5] / n + table[7] * table[8];
  return table[11] * 3;
}

EXPORT(third)(int n) {
  while (table[2] > n) table[2] /= 3;
  table[5] = table[4] * table[3] + table[9];
  table[6] = table[5] / n + table[7] * table[8];
  return table[12] - n;
}
