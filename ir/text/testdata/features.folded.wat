(module $"all features"
  (rec
    (type $node (;0;) (sub (struct (field $next (mut (ref null $node))) (field i8) (field i16))))
    (type $leaf (;1;) (sub final $node (struct (field (mut (ref null $node))) (field i8) (field i16) (field $value f64)))))
  (rec)
  (type $bytes (;2;) (array (mut i8)))
  (type $refs (;3;) (array (mut funcref)))
  (type (;4;) (func (param i32 f32 f64)))
  (type (;5;) (func (param i32)))
  (type (;6;) (func))
  (type (;7;) (func (param i32) (result i32)))
  (type (;8;) (func (result i32)))
  (type (;9;) (func (result i32 exnref)))
  (type (;10;) (func (param anyref) (result (ref null $node))))
  (type (;11;) (func (result v128 i64 i64)))
  (import "env" "log" (func $log (;0;) (type 4) (param $level i32) (param f32 f64)))
  (import "env" "base" (global $base (;0;) i32))
  (table $inline (;0;) 2 2 funcref)
  (table $typed (;1;) i64 2 (ref func) (ref.func $log))
  (memory $main (;0;) 1 2 shared)
  (memory $wide (;1;) i64 6 6 (pagesize 1))
  (tag $oops (;0;) (type 5) (param i32))
  (global $sum (;1;) (mut i32) global.get $base i32.const -1 i32.add)
  (export "memory" (memory $main))
  (export "oops" (tag $oops))
  (start $"λ\1b")
  (elem (;0;) (i32.const 0) func $log $control)
  (elem $passive (;1;) funcref (ref.null func) (ref.func $control))
  (elem (;2;) (table $typed) (i64.const 1) func $log)
  (elem (;3;) declare func $"λ\1b")
  (func $"λ\1b" (;1;) (type 6))
  (func $control (;2;) (type 7) (param $n i32) (result i32)
    (local $a i64) (local f32 f32)
    (block $out (result i32)
      (i32.const 1)
      (loop $again (type 7) (param i32) (result i32)
        (@metadata.code.branch_hint "\01") (br_if $again
          (local.get $n))
        (block $again#2 (@name "again") (type 7) (param i32) (result i32)
          (br_table $again#2 $out $again
            (local.get $n)))))
    (block $out)
    (return_call_indirect $typed (type 7)
      (@metadata.code.branch_hint "\00") (if (;@1;) (type 7) (param i32) (result i32)
        (local.get $n)
        (then)
        (else
          (i32.eqz)))
      (i64.const 0)))
  (func $exceptions (;3;) (type 8) (result i32)
    (block $caught (type 9) (result i32 exnref)
      (try_table (;@2;) (catch_ref $oops $caught)
        (throw $oops
          (i32.const 3)))
      (unreachable))
    (drop)
    (try $outer
      (do
        (try (;@2;)
          (do
            (call $"λ\1b"))
          (delegate $outer)))
      (catch $oops
        (rethrow $outer))
      (catch_all)))
  (func $objects (;4;) (type 10) (param $any anyref) (result (ref null $node))
    (drop
      (ref.test (ref null $leaf)
        (local.get $any)))
    (array.copy $bytes $bytes
      (array.new_fixed $bytes 1
        (i32.const 1))
      (i32.const 0)
      (array.new_data $bytes $blob
        (i32.const 0)
        (i32.const 1))
      (i32.const 0)
      (i32.const 1))
    (drop
      (array.new_elem $refs $passive
        (i32.const 0)
        (i32.const 1)))
    (select (result (ref null $node))
      (struct.get $node $next
        (ref.cast (ref $node)
          (br_on_cast 0 anyref (ref $leaf)
            (local.get $any))))
      (ref.null none)
      (i32.const 0)))
  (func $numbers (;5;) (type 11) (result v128 i64 i64)
    (call $log
      (i32.const -1)
      (f32.const -nan:0x1)
      (f64.const 5e-324))
    (memory.init $wide $blob
      (i64.const 0)
      (i32.const 0)
      (i32.const 1))
    (memory.copy $wide $main
      (i64.const 0)
      (i32.const 0)
      (i32.const 1))
    (table.init $passive
      (i32.const 0)
      (i32.const 0)
      (table.size $inline))
    (atomic.fence)
    (drop
      (i64.atomic.rmw16.add_u offset=2
        (memory.size)
        (i64.const 1)))
    (i8x16.shuffle 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 31
      (v128.load16_lane $wide offset=4294967296 align=1 7
        (i64.const 0)
        (v128.const i32x4 0x3f800000 0x80000000 0x7f800000 0x3dcccccd))
      (v128.load8_lane 15
        (i32.const 0)
        (v128.const i32x4 0x00000000 0x00000000 0xffffffff 0xffffffff)))
    (i64.mul_wide_s
      (i64.const -9223372036854775808)
      (i64.const 2)))
  (data (;0;) (memory $wide) (i64.const 0) "inline")
  (data $blob (;1;) "tab\09\c3\a9")
  (data (;2;) (memory $wide) (offset i64.const 1 i64.const 2 i64.add) "")
  (@custom "first" (before first) "\00\ff")
  (@custom "middle" (after func) "")
  (@custom "last" "after the names"))
