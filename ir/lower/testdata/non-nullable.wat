;; 0 1 2 3
;; Non-nullable values enter and leave blocks, and go round a loop by a cast.
(type $link (struct (field anyref)))
(func (export "f") (param $n i32) (result i32) (local $count i32) (local $last (ref any))
  (ref.i31 (i32.const 0))
  loop $build (param (ref any)) (result (ref any))
    (if (param (ref any)) (result (ref any)) (local.get $n)
      (then struct.new $link (local.set $n (i32.sub (local.get $n) (i32.const 1))) br $build))
  end
  local.tee $last
  block $done (param (ref any)) (result (ref any))
    br_on_cast_fail $done (ref any) (ref $link)
    loop $follow (param (ref $link)) (result (ref any))
      (local.set $count (i32.add (local.get $count) (i32.const 1)))
      struct.get $link 0
      br_on_cast $follow anyref (ref $link)
      ref.as_non_null
    end
  end
  drop local.get $last drop local.get $count)
