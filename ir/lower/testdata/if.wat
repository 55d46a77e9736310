;; 7 26 26
;; Both arms find the inputs, and an if without else passes its own on.
(func (export "f") (param i32) (result i32)
  i32.const 10 i32.const 3 local.get 0
  if (param i32 i32) (result i32) i32.add else i32.sub end
  local.get 0
  if (param i32) (result i32) i32.const 2 i32.mul end)
