// Repeats, inlining, nested scopes, and variables in locals and in memory.
#include <stdio.h>
#include <stdlib.h>

struct point { int x, y; };
struct box { struct point min, max; double weight; };

static unsigned state = 12345;

static inline unsigned next(void) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return state;
}

static inline int clamp(int value, int lo, int hi) { return value < lo ? lo : value > hi ? hi : value; }

static inline struct point random_point(int limit) {
  struct point p = {clamp(next() % 200, 3, limit), clamp(next() % 300, 5, limit)};
  return p;
}

static inline void extend(struct box *b, struct point p) {
  if (p.x < b->min.x) b->min.x = p.x;
  if (p.y < b->min.y) b->min.y = p.y;
  if (p.x > b->max.x) b->max.x = p.x;
  if (p.y > b->max.y) b->max.y = p.y;
  b->weight += (double)p.x * p.y / 7;
}

__attribute__((noinline)) long long area(int count, int limit) {
  struct box b = {{1000, 1000}, {0, 0}, 0};
  for (int i = 0; i < count; i++) {
    struct point p = random_point(limit);
    extend(&b, p);
  }
  long long width = b.max.x - b.min.x, height = b.max.y - b.min.y;
  return width * height + (long long)b.weight;
}

__attribute__((noinline)) void fill(struct box *boxes, int count) {
  for (int i = 0; i < count; i++) {
    struct point first = random_point(150);
    struct box b = {first, first, 1};
    extend(&b, random_point(120));
    extend(&b, random_point(90));
    boxes[i] = b;
  }
}

// The linker drops this one.
int unused(struct box *b) {
  extend(b, random_point(10));
  return b->min.x;
}

static int by_weight(const void *a, const void *b) {
  double left = ((const struct box *)a)->weight, right = ((const struct box *)b)->weight;
  return (left > right) - (left < right);
}

int main(void) {
  struct box boxes[5];
  fill(boxes, 5);
  qsort(boxes, 5, sizeof *boxes, by_weight);
  long long sum = 0;
  for (int i = 0; i < 5; i++) {
    int limit = boxes[i].max.x + (int)(next() % 9);
    sum = sum * 31 + area(i + 1, limit);
  }
  printf("%lld %.2f\n", sum, boxes[0].weight);
  return 0;
}
