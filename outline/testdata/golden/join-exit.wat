;; A repeat that holds a return and runs to the end of its function needs no flag, so near-equal functions merge.
(module
  (func (export "a") (param i32 i32) (result i32)
    local.get 1 if i32.const 1 return end
    local.get 0 i32.const 13 i32.rotl i32.const 50 i32.mul i32.const 7 i32.xor i32.const 9 i32.rotr i32.const 3 i32.shl)
  (func (export "b") (param i32 i32) (result i32)
    local.get 1 if i32.const 2 return end
    local.get 0 i32.const 13 i32.rotl i32.const 50 i32.mul i32.const 7 i32.xor i32.const 9 i32.rotr i32.const 3 i32.shl)
  (func (export "c") (param i32 i32) (result i32)
    local.get 1 if i32.const 3 return end
    local.get 0 i32.const 13 i32.rotl i32.const 50 i32.mul i32.const 7 i32.xor i32.const 9 i32.rotr i32.const 3 i32.shl))

;; outlined with -Oz
;; (module
;;   (type (;0;) (func (param i32 i32) (result i32)))
;;   (type (;1;) (func (param i32 i32 i32) (result i32)))
;;   (export "a" (func 0))
;;   (export "b" (func 1))
;;   (export "c" (func 2))
;;   (func (;0;) (type 0) (param i32 i32) (result i32)
;;     (call 3
;;       (local.get 1)
;;       (i32.const 1)
;;       (local.get 0)))
;;   (func (;1;) (type 0) (param i32 i32) (result i32)
;;     (call 3
;;       (local.get 1)
;;       (i32.const 2)
;;       (local.get 0)))
;;   (func (;2;) (type 0) (param i32 i32) (result i32)
;;     (call 3
;;       (local.get 1)
;;       (i32.const 3)
;;       (local.get 0)))
;;   (func (;3;) (type 1) (param i32 i32 i32) (result i32)
;;     (if (;@1;)
;;       (local.get 0)
;;       (then
;;         (return
;;           (local.get 1))))
;;     (i32.shl
;;       (i32.rotr
;;         (i32.xor
;;           (i32.mul
;;             (i32.rotl
;;               (local.get 2)
;;               (i32.const 13))
;;             (i32.const 50))
;;           (i32.const 7))
;;         (i32.const 9))
;;       (i32.const 3))))
