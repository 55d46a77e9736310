;; 4 4
;; Dead code takes inputs from nowhere, and has constructs of its own.
(func (export "f") (param i32) (result i32) (local $r (ref func))
  block (result i32)
    i64.const 9 i32.const 4 br 0
    loop (param i32 (ref func)) (result i32)
      local.tee $r local.get 0 br_if 0 drop
      if (result i32) local.get $r ref.is_null else unreachable select end
    end
  end)
