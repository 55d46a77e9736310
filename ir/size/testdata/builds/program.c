// A program that takes in much of libc. With SECOND, one function is added near
// the start and another is edited, and a new string moves the data after it.
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef SECOND
__attribute__((noinline)) int added(const char *s) {
  int n = 0;
  while (*s) n += strchr("a string that was not there before, and moves all the data after it", *s++) != 0;
  return n;
}
#endif

static int compare(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }

__attribute__((noinline)) int edited(char **words, int count) {
  int total = 0;
  for (int i = 0; i < count; i++) {
    total += strlen(words[i]);
#ifdef SECOND
    total += added(words[i]) * added(words[0]);
#endif
  }
  return total;
}

int main(int argc, char **argv) {
  char text[256];
  double x = 0;
  regex_t pattern;
  time_t now = time(0);
  qsort(argv, argc, sizeof *argv, compare);
  sscanf(argv[0], "%lf", &x);
  strftime(text, sizeof text, argv[0], gmtime(&now));
  if (regcomp(&pattern, argv[0], REG_EXTENDED) == 0) printf("%d\n", regexec(&pattern, text, 0, 0, 0));
  FILE *f = fopen(text, "r+");
  if (f && fgets(text, sizeof text, f)) fprintf(f, "%f %f %f\n", sin(x), pow(x, tan(x)), lgamma(x) + erf(x) + j0(x));
  printf("%d %d\n", edited(argv, argc), edited(argv + 1, argc - 1));
  return 0;
}
