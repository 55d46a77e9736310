;; Dead writes go, a value that is read once stays on the stack, and unused locals go.
(module
  (global (mut i32) (i32.const 0))
  (func (export "a") (param i32 i32) (result i32) (local f32 i32 i64 i32)
    local.get 0 i32.clz local.set 3
    local.get 1 local.tee 5 global.set 0
    local.get 3))

;; outlined with -Oz
;; (module
;;   (type (;0;) (func (param i32 i32) (result i32)))
;;   (global (;0;) (mut i32) (i32.const 0))
;;   (export "a" (func 0))
;;   (func (;0;) (type 0) (param i32 i32) (result i32)
;;     (i32.clz
;;       (local.get 0))
;;     (global.set 0
;;       (local.get 1))))
