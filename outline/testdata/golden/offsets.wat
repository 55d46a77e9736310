;; Offsets that differ by one amount become a parameter, which a saturating sum adds to the base.
(module
  (memory 1)
  (func (export "a") (param i32 i32)
    (i64.store offset=0 (local.get 0) (i64.load offset=0 (local.get 1)))
    (i64.store offset=8 (local.get 0) (i64.load offset=8 (local.get 1)))
    (i64.store offset=16 (local.get 0) (i64.load offset=16 (local.get 1)))
    (i32.store offset=24 (local.get 0) (i32.load offset=24 (local.get 1))))
  (func (export "b") (param i32 i32)
    (i64.store offset=16 (local.get 0) (i64.load offset=48 (local.get 1)))
    (i64.store offset=24 (local.get 0) (i64.load offset=56 (local.get 1)))
    (i64.store offset=32 (local.get 0) (i64.load offset=64 (local.get 1)))
    (i32.store offset=40 (local.get 0) (i32.load offset=72 (local.get 1))))
  (func (export "c") (param i32 i32)
    (i64.store offset=32 (local.get 0) (i64.load offset=8 (local.get 1)))
    (i64.store offset=40 (local.get 0) (i64.load offset=16 (local.get 1)))
    (i64.store offset=48 (local.get 0) (i64.load offset=24 (local.get 1)))
    (i32.store offset=56 (local.get 0) (i32.load offset=32 (local.get 1))))
  (func (export "d") (param i32 i32)
    (i64.store offset=200 (local.get 0) (i64.load offset=24 (local.get 1)))
    (i64.store offset=208 (local.get 0) (i64.load offset=32 (local.get 1)))
    (i64.store offset=216 (local.get 0) (i64.load offset=40 (local.get 1)))
    (i32.store offset=224 (local.get 0) (i32.load offset=48 (local.get 1))))
  (func (export "e") (param i32 i32)
    (i64.store offset=40 (local.get 0) (i64.load offset=56 (local.get 1)))
    (i64.store offset=48 (local.get 0) (i64.load offset=64 (local.get 1)))
    (i64.store offset=56 (local.get 0) (i64.load offset=72 (local.get 1)))
    (i32.store offset=64 (local.get 0) (i32.load offset=80 (local.get 1)))))

;; outlined with -Oz
;; (module
;;   (type (;0;) (func (param i32 i32)))
;;   (type (;1;) (func (param i32 i32 i32 i32)))
;;   (type (;2;) (func (param i32 i32) (result i32)))
;;   (memory (;0;) 1)
;;   (export "a" (func 0))
;;   (export "b" (func 1))
;;   (export "c" (func 2))
;;   (export "d" (func 3))
;;   (export "e" (func 4))
;;   (func (;0;) (type 0) (param i32 i32)
;;     (call 6
;;       (local.get 0)
;;       (local.get 1)
;;       (i32.const 0)
;;       (i32.const 0)))
;;   (func (;1;) (type 0) (param i32 i32)
;;     (call 6
;;       (local.get 0)
;;       (local.get 1)
;;       (i32.const 16)
;;       (i32.const 48)))
;;   (func (;2;) (type 0) (param i32 i32)
;;     (call 6
;;       (local.get 0)
;;       (local.get 1)
;;       (i32.const 32)
;;       (i32.const 8)))
;;   (func (;3;) (type 0) (param i32 i32)
;;     (call 6
;;       (local.get 0)
;;       (local.get 1)
;;       (i32.const 200)
;;       (i32.const 24)))
;;   (func (;4;) (type 0) (param i32 i32)
;;     (call 6
;;       (local.get 0)
;;       (local.get 1)
;;       (i32.const 40)
;;       (i32.const 56)))
;;   (func (;5;) (type 2) (param i32 i32) (result i32)
;;     (select
;;       (local.tee 0
;;         (i32.add
;;           (local.get 0)
;;           (local.get 1)))
;;       (i32.const -1)
;;       (i32.ge_u
;;         (local.get 0)
;;         (local.get 1))))
;;   (func (;6;) (type 1) (param i32 i32 i32 i32)
;;     (i64.store
;;       (local.tee 0
;;         (call 5
;;           (local.get 0)
;;           (local.get 2)))
;;       (i64.load
;;         (local.tee 1
;;           (call 5
;;             (local.get 1)
;;             (local.get 3)))))
;;     (i64.store offset=8
;;       (local.get 0)
;;       (i64.load offset=8
;;         (local.get 1)))
;;     (i64.store offset=16
;;       (local.get 0)
;;       (i64.load offset=16
;;         (local.get 1)))
;;     (i32.store offset=24
;;       (local.get 0)
;;       (i32.load offset=24
;;         (local.get 1)))))
