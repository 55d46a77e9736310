;; 1 101 102 103
;; One br_table goes to a loop with inputs, to a block and to the function's label.
(func (export "f") (param i32) (result i32) (local $n i32)
  local.get 0 local.set $n
  block $out (result i32)
    i32.const 0
    loop $again (param i32) (result i32)
      i32.const 1 i32.add
      local.get $n i32.const 1 i32.sub local.tee $n
      i32.const 1 i32.add
      br_table 2 $out $again
    end
  end
  i32.const 100 i32.add)
