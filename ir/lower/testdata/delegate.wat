;; 13 14
;; Labels of delegate and rethrow are still right where blocks were added around a loop.
(tag $t (param i32))
(func (export "f") (param i32) (result i32)
  try $outer (result i32)
    try $middle (result i32)
      local.get 0
      loop $again (param i32) (result i32)
        try (param i32) (result i32)
          throw $t
        catch_all
          try rethrow 1 delegate $outer
          i32.const 0
        end
        i32.const 0 br_table $again $middle
      end
    catch_all i32.const -1
    end
  catch $t i32.const 13 i32.add
  end)
