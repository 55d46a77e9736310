;; Every kind of field and of immediate, with the abbreviations. The files
;; beside this one are what it prints as; `go test -update` refreshes them.
(module $features (@name "all features")
  (@custom "first" (before first) "\00\ff")
  (rec
    (type $node (sub (struct (field $next (mut (ref null $node))) (field i8 i16))))
    (type $leaf (sub final $node (struct (field (mut (ref null $node)) i8 i16) (field $value f64)))))
  (rec)
  (type $bytes (array (mut i8)))
  (type $refs (array (mut funcref)))
  (import "env" "log" (func $log (param $level i32) (param f32 f64)))
  (global $base (import "env" "base") i32)
  (memory $main (export "memory") 1 2 shared)
  (memory $wide i64 (pagesize 1) (data "inline"))
  (table $inline funcref (elem $log $control))
  (table $typed i64 2 (ref func) (ref.func $log))
  (tag $oops (export "oops") (param i32))
  (global $sum (mut i32) (i32.add (global.get $base) (i32.const -1)))
  (start $"odd name")
  (elem $passive funcref (ref.null func) (item ref.func $control))
  (elem (table $typed) (i64.const 1) func $log)
  (elem declare func $"odd name")
  (data $blob "tab\t" "\u{e9}")
  (data (memory $wide) (offset i64.const 1 i64.const 2 i64.add))

  (func $"odd name" (@name "λ\1b"))

  (func $control (param $n i32) (result i32) (local $a i64) (local f32 f32)
    (block $out (result i32)
      (i32.const 1)
      (loop $again (param i32) (result i32)
        (@metadata.code.branch_hint "\01") (br_if $again (local.get $n))
        (block $again (param i32) (result i32) (br_table $again $out 1 (local.get $n)))))
    (block $out)
    (@metadata.code.branch_hint "\00")
    (if (param i32) (result i32) (local.get $n) (then) (else (i32.eqz)))
    (return_call_indirect $typed (param i32) (result i32) (i64.const 0)))

  (func $exceptions (result i32)
    (block $caught (result i32 exnref)
      (try_table (catch_ref $oops $caught) (throw $oops (i32.const 3)))
      (unreachable))
    (drop)
    try $outer
      (try (do (call $"odd name")) (delegate $outer))
    catch $oops
      rethrow $outer
    catch_all
    end $outer)

  (func $objects (param $any anyref) (result (ref null $node))
    (drop (ref.test (ref null $leaf) (local.get $any)))
    (array.copy $bytes $bytes
      (array.new_fixed $bytes 1 (i32.const 1)) (i32.const 0)
      (array.new_data $bytes $blob (i32.const 0) (i32.const 1)) (i32.const 0) (i32.const 1))
    (drop (array.new_elem $refs $passive (i32.const 0) (i32.const 1)))
    (struct.get $node $next (ref.cast (ref $node) (br_on_cast 0 anyref (ref $leaf) (local.get $any))))
    (select (result (ref null $node)) (ref.null none) (i32.const 0)))

  (func $numbers (result v128 i64 i64)
    (call $log (i32.const 0xffff_ffff) (f32.const -nan:0x1) (f64.const 0x1p-1074))
    (memory.init $wide $blob (i64.const 0) (i32.const 0) (i32.const 1))
    (memory.copy $wide $main (i64.const 0) (i32.const 0) (i32.const 1))
    (table.init $passive (i32.const 0) (i32.const 0) (table.size))
    (atomic.fence)
    (drop (i64.atomic.rmw16.add_u offset=2 (memory.size) (i64.const 1)))
    (i8x16.shuffle 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 31
      (v128.load16_lane $wide offset=0x1_0000_0000 align=1 7 (i64.const 0) (v128.const f32x4 1 -0 inf 0.1))
      (v128.load8_lane 15 (i32.const 0) (v128.const i64x2 0 -1)))
    (i64.mul_wide_s (i64.const -9223372036854775808) (i64.const 2)))

  (@custom "middle" (after func))
  (@custom "last" "after the names"))
