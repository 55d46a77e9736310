;; Uses each function in which wasi_unstable differs from preview 1, on a file of ten bytes.
(import "wasi_unstable" "proc_exit" (func $exit (param i32)))
(import "wasi_unstable" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
(import "wasi_unstable" "fd_seek" (func $seek (param i32 i64 i32 i32) (result i32)))
(import "wasi_unstable" "fd_filestat_get" (func $fstat (param i32 i32) (result i32)))
(import "wasi_unstable" "path_filestat_get" (func $stat (param i32 i32 i32 i32 i32) (result i32)))
(import "wasi_unstable" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
(memory (export "memory") 1)
(data (i32.const 8) "input")

;; Two subscriptions to the monotonic clock: user data, tag, identifier, clock, timeout, precision, flags.
(data (i32.const 1000)
  "userdata" "\00\00\00\00\00\00\00\00" "identity" "\01\00\00\00\00\00\00\00" "\01\00\00\00\00\00\00\00"
  "\ff\ff\ff\ff\ff\ff\ff\ff" "\00\00\00\00\00\00\00\00"
  "2nd data" "\00\00\00\00\00\00\00\00" "identity" "\01\00\00\00\00\00\00\00" "\01\00\00\00\00\00\00\00"
  "\ff\ff\ff\ff\ff\ff\ff\ff" "\00\00\00\00\00\00\00\00")

(global $checks (mut i32) (i32.const 0))
(func $check (param $holds i32)
  (global.set $checks (i32.add (global.get $checks) (i32.const 1)))
  (if (i32.eqz (local.get $holds)) (then (call $exit (global.get $checks)))))
(func $succeeds (param $errno i32) (call $check (i32.eqz (local.get $errno))))

(func $seeks (param $whence i32) (param $offset i64) (param $want i64)
  (call $succeeds (call $seek (i32.load (i32.const 100)) (local.get $offset) (local.get $whence) (i32.const 104)))
  (call $check (i64.eq (i64.load (i32.const 104)) (local.get $want))))

(func $isFile (param $at i32)
  (call $check (i32.eq (i32.load8_u offset=16 (local.get $at)) (i32.const 4)))
  (call $check (i32.eq (i32.load offset=20 (local.get $at)) (i32.const 1)))
  (call $check (i64.eq (i64.load offset=24 (local.get $at)) (i64.const 10))))

(func (export "_start")
  (call $succeeds (call $open (i32.const 3) (i32.const 0) (i32.const 8) (i32.const 5) (i32.const 0)
    (i64.const 0x200006) (i64.const 0) (i32.const 0) (i32.const 100)))
  (call $seeks (i32.const 2) (i64.const 3) (i64.const 3))
  (call $seeks (i32.const 0) (i64.const 2) (i64.const 5))
  (call $seeks (i32.const 1) (i64.const -1) (i64.const 9))

  ;; The record ends where memory does.
  (call $succeeds (call $fstat (i32.load (i32.const 100)) (i32.const 65480)))
  (call $isFile (i32.const 65480))
  (call $succeeds (call $stat (i32.const 3) (i32.const 0) (i32.const 8) (i32.const 5) (i32.const 200)))
  (call $isFile (i32.const 200))
  (call $check (i64.eqz (i64.load (i32.const 256))))
  (call $check (i64.eq (i64.load (i32.const 8)) (i64.const 0x7475706e69)))

  (call $succeeds (call $poll (i32.const 1000) (i32.const 2000) (i32.const 2) (i32.const 104)))
  (call $check (i32.eq (i32.load (i32.const 104)) (i32.const 2)))
  (call $check (i64.eq (i64.load (i32.const 2000)) (i64.load (i32.const 1000))))
  (call $check (i64.eq (i64.load (i32.const 2032)) (i64.load (i32.const 1056)))))
