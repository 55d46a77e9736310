;; Turns a table that is stored by columns back into rows, by way of scratch space.
;; Its address is given as a distance from the last call's, and is returned.
(module
  (import "pack" "memory" (memory $memory 1))
  (import "pack" "scratch" (memory $scratch 1))  ;; the table's size, rounded up to 8

  (func (param $column i32) (param $distance i32) (param $rows i32) (param $width i32) (result i32)
    (local $size i32) (local $end i32) (local $from i32) (local $to i32)

    (local.tee $column (i32.add (local.get $column) (local.get $distance)))
    (local.set $end
      (i32.add (local.tee $size (i32.mul (local.get $rows) (local.get $width))) (local.get $column)))
    (loop $save
      (i64.store $scratch (local.get $to) (i64.load (i32.add (local.get $to) (local.get $column))))
      (br_if $save (i32.lt_u (local.tee $to (i32.add (local.get $to) (i32.const 8))) (local.get $size))))

    (loop $column
      (local.set $to (local.get $column))
      (loop $row
        (i32.store8 (local.get $to) (i32.load8_u $scratch (local.get $from)))
        (local.set $from (i32.add (local.get $from) (i32.const 1)))
        (br_if $row (i32.lt_u (local.tee $to (i32.add (local.get $to) (local.get $width))) (local.get $end))))
      (local.set $column (i32.add (local.get $column) (i32.const 1)))
      (br_if $column (i32.lt_u (local.get $from) (local.get $size))))))
