;; A constant that differs becomes a parameter, and so does a place that has a constant here and a local there.
(module
  (func (export "a") (param i32 i32) (result i32)
    local.get 0 i32.clz i32.const 1 i32.add i32.const 13 i32.rotl i32.const 50 i32.mul i32.const 7 i32.xor i32.const 9 i32.rotr i32.const 3 i32.shl)
  (func (export "b") (param i32 i32) (result i32)
    local.get 0 i32.clz i32.const 2 i32.add i32.const 13 i32.rotl i32.const 50 i32.mul i32.const 7 i32.xor i32.const 9 i32.rotr i32.const 3 i32.shl)
  (func (export "c") (param i32 i32) (result i32)
    local.get 0 i32.clz local.get 1 i32.add i32.const 13 i32.rotl i32.const 50 i32.mul i32.const 7 i32.xor i32.const 9 i32.rotr i32.const 3 i32.shl))

;; outlined with -Oz
;; (module
;;   (type (;0;) (func (param i32 i32) (result i32)))
;;   (export "a" (func 0))
;;   (export "b" (func 1))
;;   (export "c" (func 2))
;;   (func (;0;) (type 0) (param i32 i32) (result i32)
;;     (call 3
;;       (local.get 0)
;;       (i32.const 1)))
;;   (func (;1;) (type 0) (param i32 i32) (result i32)
;;     (call 3
;;       (local.get 0)
;;       (i32.const 2)))
;;   (func (;2;) (type 0) (param i32 i32) (result i32)
;;     (call 3
;;       (local.get 0)
;;       (local.get 1)))
;;   (func (;3;) (type 0) (param i32 i32) (result i32)
;;     (i32.shl
;;       (i32.rotr
;;         (i32.xor
;;           (i32.mul
;;             (i32.rotl
;;               (i32.add
;;                 (i32.clz
;;                   (local.get 0))
;;                 (local.get 1))
;;               (i32.const 13))
;;             (i32.const 50))
;;           (i32.const 7))
;;         (i32.const 9))
;;       (i32.const 3))))
