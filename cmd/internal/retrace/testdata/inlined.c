static int quotient(int a, int b) { return a / b; }

__attribute__((export_name("half"))) int half(int n) { return quotient(2, n) + 1; }
