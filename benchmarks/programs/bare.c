// Turns a program into a module with no imports, for interpreters without WASI.
// Standard output goes into a hash (32-bit FNV-1a), which the export returns.
#include <stdint.h>
#include <stdio.h>
#include <wasi/api.h>

// wasi-libc's name for an import. Once it is defined, it is not imported.
#define SYSCALL(name) __imported_wasi_snapshot_preview1_##name

static uint32_t hash = 2166136261u;

int32_t SYSCALL(fd_write)(int32_t fd, const __wasi_ciovec_t *parts, size_t count, size_t *written) {
  (void)fd;
  *written = 0;
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < parts[i].buf_len; j++) hash = (hash ^ parts[i].buf[j]) * 16777619u;
    *written += parts[i].buf_len;
  }
  return 0;
}

#pragma clang diagnostic ignored "-Wunused-parameter"
int32_t SYSCALL(fd_close)(int32_t fd) { return __WASI_ERRNO_NOSYS; }
int32_t SYSCALL(fd_fdstat_get)(int32_t fd, void *stat) { return __WASI_ERRNO_NOSYS; }
int32_t SYSCALL(fd_seek)(int32_t fd, int64_t offset, int32_t whence, void *position) { return __WASI_ERRNO_NOSYS; }

int main(void);

__attribute__((export_name("run"))) uint32_t run(void) {
  if (main() != 0) __builtin_trap();
  fflush(stdout);
  return hash;
}
