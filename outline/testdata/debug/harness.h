// What debuginfo_test.go needs of a test program.
#include <stdio.h>

#ifdef STANDALONE
#define observe(id, value)
#else
#ifdef __cplusplus
extern "C"
#endif
// The test adds calls to this, so the program must import it.
__attribute__((import_module("test"), import_name("observe"))) void observe(int id, long long value);
#endif
