;; A long constant that occurs often becomes an immutable global.
(module
  (func (export "a") (param f64) (result f64)
    local.get 0 f64.const 0.1 f64.add)
  (func (export "b") (param f64) (result f64)
    local.get 0 f64.const 0.1 f64.mul)
  (func (export "c") (param f64) (result f64)
    local.get 0 f64.const 0.1 f64.min))

;; outlined with -Oz
;; (module
;;   (type (;0;) (func (param f64) (result f64)))
;;   (global (;0;) f64 (f64.const 0.1))
;;   (export "a" (func 0))
;;   (export "b" (func 1))
;;   (export "c" (func 2))
;;   (func (;0;) (type 0) (param f64) (result f64)
;;     (f64.add
;;       (local.get 0)
;;       (global.get 0)))
;;   (func (;1;) (type 0) (param f64) (result f64)
;;     (f64.mul
;;       (local.get 0)
;;       (global.get 0)))
;;   (func (;2;) (type 0) (param f64) (result f64)
;;     (f64.min
;;       (local.get 0)
;;       (global.get 0))))
