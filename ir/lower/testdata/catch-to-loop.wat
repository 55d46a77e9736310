;; 5 5 5 5 5 5 6
;; A catch clause hands its payload to a loop.
(tag $next (param i32))
(func (export "f") (param i32) (result i32)
  local.get 0
  loop $again (param i32) (result i32)
    try_table (param i32) (result i32) (catch $next $again)
      local.tee 0
      local.get 0 i32.const 5 i32.lt_u
      if (param i32) (result i32) i32.const 1 i32.add throw $next end
    end
  end)
