;; Four kinds of work, each of which returns a checksum: calls, memory, integer
;; arithmetic and floats.
(module
  (memory 2)

  (func $fibonacci (export "fibonacci") (param $n i32) (result i32)
    (if (result i32) (i32.lt_u (local.get $n) (i32.const 2))
      (then (local.get $n))
      (else (i32.add
        (call $fibonacci (i32.sub (local.get $n) (i32.const 1)))
        (call $fibonacci (i32.sub (local.get $n) (i32.const 2)))))))

  (func (export "sieve") (param $n i32) (result i32) (local $i i32) (local $j i32) (local $primes i32)
    (memory.fill (i32.const 0) (i32.const 0) (local.get $n))
    (local.set $i (i32.const 2))
    (loop $next
      (if (i32.eqz (i32.load8_u (local.get $i)))
        (then
          (local.set $primes (i32.add (local.get $primes) (i32.const 1)))
          (local.set $j (local.get $i))
          (loop $strike
            (i32.store8 (local.get $j) (i32.const 1))
            (br_if $strike (i32.lt_u (local.tee $j (i32.add (local.get $j) (local.get $i))) (local.get $n))))))
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
    (local.get $primes))

  (func (export "collatz") (param $n i32) (result i32) (local $x i64) (local $steps i32)
    (loop $next
      (local.set $x (i64.extend_i32_u (local.get $n)))
      (block $done
        (loop $step
          (br_if $done (i64.eq (local.get $x) (i64.const 1)))
          (local.set $x (select
            (i64.add (i64.mul (local.get $x) (i64.const 3)) (i64.const 1))
            (i64.div_u (local.get $x) (i64.const 2))
            (i32.wrap_i64 (i64.and (local.get $x) (i64.const 1)))))
          (local.set $steps (i32.add (local.get $steps) (i32.const 1)))
          (br $step)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $steps))

  (func (export "mandelbrot") (param $n i32) (result i32)
    (local $turns i32) (local $total i32) (local $cr f64) (local $ci f64) (local $x f64) (local $y f64)
    (loop $point
      (local.set $cr (f64.sub (f64.div (f64.convert_i32_u (i32.and (local.get $n) (i32.const 63))) (f64.const 24)) (f64.const 2)))
      (local.set $ci (f64.div (f64.convert_i32_u (i32.shr_u (local.get $n) (i32.const 6))) (f64.const 32)))
      (local.set $x (local.tee $y (f64.const 0)))
      (local.set $turns (i32.const 0))
      (loop $turn
        (f64.add (f64.sub (f64.mul (local.get $x) (local.get $x)) (f64.mul (local.get $y) (local.get $y))) (local.get $cr))
        (local.set $y (f64.add (f64.mul (f64.mul (local.get $x) (local.get $y)) (f64.const 2)) (local.get $ci)))
        (local.set $x)
        (br_if $turn (i32.and
          (i32.lt_u (local.tee $turns (i32.add (local.get $turns) (i32.const 1))) (i32.const 50))
          (f64.lt (f64.add (f64.abs (local.get $x)) (f64.abs (local.get $y))) (f64.const 4)))))
      (local.set $total (i32.add (local.get $total) (local.get $turns)))
      (br_if $point (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $total)))
