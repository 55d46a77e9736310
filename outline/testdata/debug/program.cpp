// Templates, lambdas, virtual calls and destructors, inlined into each other.
#include <stdio.h>

template <class T, int N> class Ring {
public:
  void push(T value) {
    items_[(first_ + size_) % N] = value;
    if (size_ < N) size_++;
    else first_ = (first_ + 1) % N;
  }
  template <class F> T fold(T start, F combine) const {
    for (int i = 0; i < size_; i++) {
      T item = items_[(first_ + i) % N];
      start = combine(start, item);
    }
    return start;
  }

private:
  T items_[N];
  int first_ = 0, size_ = 0;
};

struct Depth {
  static int now, most;
  Depth() { most = ++now > most ? now : most; }
  ~Depth() { now--; }
};
int Depth::now, Depth::most;

struct Series {
  virtual long long term(int n) const = 0;
};

template <int Step> struct Stepped : Series {
  long long term(int n) const override {
    Depth depth;
    Ring<long long, 5> last;
    for (int i = 1; i <= n; i++) {
      long long square = (long long)i * i + Step;
      last.push(square);
      last.push(square % 7);
    }
    int calls = 0;
    long long sum = last.fold(0, [&](long long a, long long b) { calls++; return a * 3 + b; });
    return sum + calls;
  }
};

template <class T> __attribute__((noinline)) T smooth(const Series &series, int n) {
  Depth depth;
  Ring<T, 3> window;
  for (int i = 0; i < n; i++) window.push(T(series.term(i)));
  return window.fold(T(1), [](T a, T b) { return a / 2 + b; });
}

int main() {
  Stepped<1> a;
  Stepped<2> b;
  Stepped<300> c;
  const Series *all[] = {&a, &b, &c};
  for (const Series *series : all) {
    int whole = smooth<int>(*series, 4);
    double real = smooth<double>(*series, 3);
    printf("%d %.1f %d\n", whole, real, Depth::most);
  }
}
