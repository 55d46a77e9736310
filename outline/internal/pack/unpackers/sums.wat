;; Turns the differences in one field of a table back into its values.
;;
;; It works on the 32-bit word that ends with the field. So a carry falls off the top, and
;; the bits below the field stay as they are. The first word's address is given as a distance from
;; the last call's, and is returned.
(module
  (import "pack" "memory" (memory $memory 1))

  (func (param $word i32) (param $distance i32) (param $rows i32) (param $width i32) (param $bitsBelow i32)
    (result i32)
    (local $last i32)

    (local.tee $word (i32.add (local.get $word) (local.get $distance)))
    (loop $row
      (i32.store (local.get $word)
        (local.tee $last
          (i32.add
            (i32.shl (i32.shr_u (local.get $last) (local.get $bitsBelow)) (local.get $bitsBelow))
            (i32.load (local.get $word)))))
      (local.set $word (i32.add (local.get $word) (local.get $width)))
      (br_if $row (local.tee $rows (i32.sub (local.get $rows) (i32.const 1)))))))
