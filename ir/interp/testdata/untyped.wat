;; Every instruction that the opcode table leaves to the validator to type. Each
;; export gives the number that its name ends with.
(module
  (type $unary (func (param i32) (result i32)))
  (type $pair (struct (field (mut i8)) (field (mut v128))))
  (type $bytes (array (mut i8)))
  (type $funcs (array (mut funcref)))
  (memory 1)
  (table $t 2 funcref)
  (global $g (mut i32) (i32.const 0))
  (tag $e (param i32))
  (data $d "\01\ff\03")
  (elem $s func $next)
  (elem (table $t) (i32.const 0) func $next)

  (func $next (type $unary) (return (i32.add (local.get 0) (i32.const 1))))
  (func $tail (type $unary) (return_call $next (local.get 0)))
  (func $tail_indirect (type $unary) (return_call_indirect (type $unary) (local.get 0) (i32.const 0)))
  (func $tail_ref (type $unary) (return_call_ref $unary (local.get 0) (ref.func $next)))
  (func (export "calls 6") (result i32)
    (call_ref $unary (call_indirect (type $unary) (call $next (i32.const 0)) (i32.const 0)) (ref.func $next))
    call $tail call $tail_indirect call $tail_ref)

  (func (export "branches 9") (result i32) (local $i i32)
    (loop $again (br_if $again (i32.lt_u (local.tee $i (call $next (local.get $i))) (i32.const 4))))
    (block $out (result i32)
      (block $wrong (result i32) (br_table $wrong $out (i32.const 5) (local.get $i)))
      unreachable)
    (if (param i32) (result i32) (local.get $i) (then (i32.add (local.get $i)) (br 0)) (else drop (i32.const 0))))

  (func (export "variables 12") (result i32) (local $x i32)
    (local.set $x (i32.const 5))
    (local.get $x) ;; still 5 after the write
    (local.set $x (i32.const 7))
    (global.set $g (select (result i32) (select (i32.const 0) (local.get $x) (i32.const 0)) (i32.const 0) (i32.const 1)))
    (i32.add (global.get $g)))

  (func (export "legacy exceptions 4") (result i32)
    try (result i32)
      try
        try (throw $e (i32.const 4)) catch_all rethrow 0 end
      delegate 0
      i32.const 0
    catch $e
    end)

  (func (export "exceptions 8") (result i32)
    (block $number (result i32)
      (try_table (catch $e $number)
        (throw_ref (block $all (result exnref) (try_table (catch_all_ref $all) (throw $e (i32.const 8))) unreachable)))
      (i32.const 0)))

  (func (export "tables 4") (result i32)
    (drop (table.grow $t (ref.null func) (i32.const 2)))
    (table.init $t $s (i32.const 1) (i32.const 0) (i32.const 1))
    (table.copy (i32.const 2) (i32.const 1) (i32.const 1))
    (table.fill $t (i32.const 3) (table.get $t (i32.const 2)) (i32.const 1))
    (table.set $t (i32.const 2) (ref.null func))
    (i32.sub (call_indirect (type $unary) (table.size $t) (i32.const 3)) (ref.is_null (table.get $t (i32.const 2)))))

  (func (export "memory 255") (result i32)
    (memory.init $d (i32.const 8) (i32.const 0) (i32.const 3))
    (memory.copy (i32.const 0) (i32.const 9) (i32.const 1))
    (i32.load (i32.const 0)))

  (func (export "structs 254") (result i32) (local $p (ref $pair))
    (local.set $p (struct.new_default $pair))
    (struct.set $pair 0 (local.get $p)
      (i32x4.extract_lane 3 (struct.get $pair 1 (struct.new $pair (i32.const 0) (v128.const i32x4 0 0 0 0x1ff)))))
    (i32.add (struct.get_s $pair 0 (local.get $p)) (struct.get_u $pair 0 (local.get $p))))

  (func (export "arrays 262") (result i32) (local $a (ref $bytes)) (local $f (ref $funcs))
    (local.set $a (array.new $bytes (i32.const 9) (i32.const 4)))
    (array.init_data $bytes $d (local.get $a) (i32.const 0) (i32.const 1) (i32.const 1))
    (array.copy $bytes $bytes (local.get $a) (i32.const 1) (array.new_data $bytes $d (i32.const 0) (i32.const 3)) (i32.const 1) (i32.const 1))
    (array.fill $bytes (local.get $a) (i32.const 2) (array.len (array.new_fixed $bytes 2 (i32.const 0) (i32.const 0))) (i32.const 1))
    (array.set $bytes (local.get $a) (i32.const 3) (i32.add (array.len (array.new_elem $funcs $s (i32.const 0) (i32.const 1))) (i32.const 4)))
    (array.init_elem $funcs $s (local.tee $f (array.new_default $funcs (i32.const 1))) (i32.const 0) (i32.const 0) (i32.const 1))
    (i32.add (array.get_u $bytes (local.get $a) (i32.const 0)) (array.get_s $bytes (local.get $a) (i32.const 1)))
    (i32.add (i32.add (array.get_u $bytes (local.get $a) (i32.const 2)) (array.get_u $bytes (local.get $a) (i32.const 3))))
    (call_ref $unary (ref.cast (ref $unary) (array.get $funcs (local.get $f) (i32.const 0))))
    (data.drop $d)
    (elem.drop $s))

  (func (export "casts 4") (result i32) (local $r anyref)
    (local.set $r (any.convert_extern (extern.convert_any (ref.i31 (i32.const 1)))))
    (block $null
      (block $other (result anyref)
        (block $some (result anyref) (br_on_non_null $some (br_on_null $null (local.get $r))) unreachable)
        (br_on_cast $other anyref structref)
        (br_on_cast_fail $other anyref i31ref)
        (i32.add (i31.get_s) (i31.get_u (ref.as_non_null (ref.cast i31ref (local.get $r)))))
        (i32.add (i32.add (ref.test (ref i31) (local.get $r)) (ref.test structref (local.get $r))))
        (i32.add (ref.eq (ref.cast eqref (local.get $r)) (ref.i31 (i32.const 1))))
        return)
      drop)
    (i32.const 0)))
