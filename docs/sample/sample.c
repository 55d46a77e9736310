// A calculator, as a WASI program: the module that the manual and the tests use.
// It evaluates each argument, or else a few built-in lines:
//
//   sample 'r = 2.5' 'pi * r ^ 2'
//
// sample.wasm was built by clang 14 against wasi-libc, and then by Binaryen 121:
//
//   clang --target=wasm32-wasi -Oz sample.c -o sample.wasm
//   wasm-opt -Oz -g --strip-dwarf --strip-producers sample.wasm -o sample.wasm
//
// It holds parts of wasi-libc and musl, which are under the MIT licence.

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct variable {
  char *name;
  double value;
};

struct parser {
  const char *next;
  const char *error;
};

static const struct {
  const char *name;
  double (*call)(double);
} functions[] = {
    {"sin", sin}, {"cos", cos}, {"atan", atan}, {"exp", exp}, {"log", log}, {"sqrt", sqrt},
};

static struct variable *variables;
static size_t variable_count;

static struct variable *find(const char *name) {
  for (size_t i = 0; i < variable_count; i++)
    if (strcmp(variables[i].name, name) == 0) return &variables[i];
  return NULL;
}

static double assign(const char *name, double value) {
  struct variable *v = find(name);
  if (!v) {
    variables = realloc(variables, (variable_count + 1) * sizeof *variables);
    if (!variables) abort();
    v = &variables[variable_count++];
    if (!(v->name = strdup(name))) abort();
  }
  return v->value = value;
}

static double fail(struct parser *p, const char *why) {
  if (!p->error) p->error = why;
  return 0;
}

static int accept(struct parser *p, char c) {
  while (isspace((unsigned char)*p->next)) p->next++;
  if (*p->next != c) return 0;
  if (c) p->next++;
  return 1;
}

static double sum(struct parser *p);

static double parenthesised(struct parser *p) {
  double value = sum(p);
  return accept(p, ')') ? value : fail(p, "expected )");
}

// named reads a call, an assignment or a variable.
static double named(struct parser *p) {
  char name[32];
  size_t n = 0;
  while (isalnum((unsigned char)*p->next) && n < sizeof name - 1) name[n++] = *p->next++;
  name[n] = 0;
  if (accept(p, '(')) {
    for (size_t i = 0; i < COUNT(functions); i++)
      if (strcmp(functions[i].name, name) == 0) return functions[i].call(parenthesised(p));
    return fail(p, "unknown function");
  }
  if (accept(p, '=')) {
    double value = sum(p);
    return p->error ? 0 : assign(name, value);
  }
  struct variable *v = find(name);
  return v ? v->value : fail(p, "unknown variable");
}

static double atom(struct parser *p) {
  if (accept(p, '(')) return parenthesised(p);
  if (isalpha((unsigned char)*p->next)) return named(p);
  char *end;
  double value = strtod(p->next, &end);
  if (end == p->next) return fail(p, "expected a number");
  p->next = end;
  return value;
}

static double power(struct parser *p) {
  if (accept(p, '-')) return -power(p);
  double base = atom(p);
  return accept(p, '^') ? pow(base, power(p)) : base;
}

static double product(struct parser *p) {
  for (double value = power(p);;) {
    if (accept(p, '*')) value *= power(p);
    else if (accept(p, '/')) value /= power(p);
    else if (accept(p, '%')) value = fmod(value, power(p));
    else return value;
  }
}

static double sum(struct parser *p) {
  for (double value = product(p);;) {
    if (accept(p, '+')) value += product(p);
    else if (accept(p, '-')) value -= product(p);
    else return value;
  }
}

static int evaluate(const char *line) {
  struct parser p = {line, NULL};
  double value = sum(&p);
  if (!accept(&p, 0)) fail(&p, "expected an operator");
  if (p.error) {
    fprintf(stderr, "%s: column %d: %s\n", line, (int)(p.next - line) + 1, p.error);
    return 1;
  }
  printf("%-28s %.10g\n", line, value);
  return 0;
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const struct variable *)a)->name, ((const struct variable *)b)->name);
}

int main(int argc, char **argv) {
  static const char *const lines[] = {
      "r = 2.5", "area = pi * r ^ 2", "sin(1) ^ 2 + cos(1) ^ 2", "log(exp(3)) % 2", "phi = (1 + sqrt(5)) / 2",
  };
  int failed = 0;
  assign("pi", 4 * atan(1));
  for (int i = 1; i < argc; i++) failed |= evaluate(argv[i]);
  for (size_t i = 0; argc < 2 && i < COUNT(lines); i++) failed |= evaluate(lines[i]);

  qsort(variables, variable_count, sizeof *variables, by_name);
  for (size_t i = 0; i < variable_count; i++) printf("%s%s=%g", i ? " " : "", variables[i].name, variables[i].value);
  putchar('\n');
  return failed;
}
