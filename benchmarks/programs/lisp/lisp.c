// A small Lisp, of the kind that is embedded for scripting: a reader, a printer,
// an evaluator with tail calls, and a mark-and-sweep collector.
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { FREE, NUMBER, SYMBOL, PAIR, CLOSURE, PRIMITIVE } Tag;
typedef struct Cell *Value; // NULL is the empty list, and false
struct Cell {
  Tag tag;
  bool marked;
  union {
    long number; // of a primitive, its index
    struct { char *name; Value global; };
    struct { Value head, tail; }; // of a closure, (parameters . body) and the environment
  };
};

enum { HEAP = 12000, ROOTS = 2000 };
static struct Cell heap[HEAP];
static Value free_cells, symbols, roots[ROOTS];
static int root_count, collections;

static void print(Value v);

static _Noreturn void fail(const char *problem, Value v) {
  printf("error: %s: ", problem);
  print(v);
  putchar('\n');
  fflush(stdout);
  abort();
}

// Keeps a value alive until root_count is set back.
static Value *protect(Value v) {
  if (root_count == ROOTS) fail("too deep", NULL);
  roots[root_count] = v;
  return &roots[root_count++];
}

static void mark(Value v) {
  while (v && !v->marked) {
    v->marked = true;
    if (v->tag == PAIR || v->tag == CLOSURE) mark(v->head), v = v->tail;
    else if (v->tag == SYMBOL) v = v->global;
  }
}

static void collect(void) {
  collections++;
  mark(symbols);
  for (int i = 0; i < root_count; i++) mark(roots[i]);
  for (Value v = heap; v < heap + HEAP; v++) {
    if (!v->marked) v->tag = FREE, v->tail = free_cells, free_cells = v;
    v->marked = false;
  }
  if (!free_cells) fail("out of memory", NULL);
}

static Value allocate(Tag tag, Value head, Value tail) {
  if (!free_cells) {
    mark(head), mark(tail);
    collect();
  }
  Value v = free_cells;
  free_cells = v->tail;
  v->tag = tag, v->head = head, v->tail = tail;
  return v;
}

static Value cons(Value head, Value tail) { return allocate(PAIR, head, tail); }
static bool is(Value v, Tag tag) { return v && v->tag == tag; }

static Value number(long n) {
  Value v = allocate(NUMBER, NULL, NULL);
  v->number = n;
  return v;
}

static Value expect(Value v, Tag tag) {
  static const char *const problems[] = {[NUMBER] = "not a number", [SYMBOL] = "not a symbol", [PAIR] = "not a pair", [CLOSURE] = "not a function"};
  if (!is(v, tag)) fail(problems[tag], v);
  return v;
}

static Value first(Value v) { return expect(v, PAIR)->head; }
static Value rest(Value v) { return expect(v, PAIR)->tail; }
static Value second(Value v) { return first(rest(v)); }

static Value intern(const char *name, size_t length) {
  for (Value list = symbols; list; list = list->tail)
    if (strlen(list->head->name) == length && !memcmp(list->head->name, name, length)) return list->head;
  Value v = allocate(SYMBOL, NULL, NULL);
  v->name = strndup(name, length);
  symbols = cons(v, symbols);
  return v;
}

static Value quote, if_, cond, define, set, lambda, let, truth;

static Value read_value(const char **text);

static Value read_list(const char **text) {
  while (isspace(**text)) ++*text;
  if (!**text) fail("unclosed list", NULL);
  if (**text == ')') return ++*text, NULL;
  Value *head = protect(read_value(text));
  Value tail = read_list(text);
  root_count--;
  return cons(*head, tail);
}

static Value read_value(const char **text) {
  while (isspace(**text)) ++*text;
  const char *start = (*text)++;
  if (*start == '(') return read_list(text);
  if (*start == '\'') return cons(quote, cons(read_value(text), NULL));
  *text = start + strcspn(start, "() \n");
  char *end;
  long n = strtol(start, &end, 10);
  return end == *text ? number(n) : intern(start, *text - start);
}

static void print(Value v) {
  if (is(v, NUMBER)) printf("%ld", v->number);
  else if (is(v, SYMBOL)) fputs(v->name, stdout);
  else if (is(v, CLOSURE) || is(v, PRIMITIVE)) fputs("<function>", stdout);
  else {
    putchar('(');
    for (; is(v, PAIR); v = v->tail) {
      print(v->head);
      if (v->tail) fputs(is(v->tail, PAIR) ? " " : " . ", stdout);
    }
    if (v) print(v);
    putchar(')');
  }
}

static bool equal(Value a, Value b) {
  for (; is(a, PAIR) && is(b, PAIR); a = a->tail, b = b->tail)
    if (!equal(a->head, b->head)) return false;
  return a == b || (is(a, NUMBER) && is(b, NUMBER) && a->number == b->number);
}

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, LESS, EQUAL, CONS, CAR, CDR, LIST, NOT, IS_PAIR, IS_NUMBER, PRINT, PRIMITIVES };
static const char *const primitive_names[] = {"+", "-", "*", "/", "mod", "<", "=", "cons", "car", "cdr", "list", "not", "pair?", "number?", "print"};

static Value arithmetic(int operation, Value arguments) {
  long result = expect(first(arguments), NUMBER)->number;
  while ((arguments = arguments->tail)) {
    long n = expect(arguments->head, NUMBER)->number;
    if (n == 0 && operation >= DIVIDE) fail("division by zero", arguments);
    switch (operation) {
      case ADD: result += n; break;
      case SUBTRACT: result -= n; break;
      case MULTIPLY: result *= n; break;
      case DIVIDE: result /= n; break;
      case MODULO: result %= n; break;
    }
  }
  return number(result);
}

static Value apply_primitive(int operation, Value arguments) {
  switch (operation) {
    case LESS: return expect(first(arguments), NUMBER)->number < expect(second(arguments), NUMBER)->number ? truth : NULL;
    case EQUAL: return equal(first(arguments), second(arguments)) ? truth : NULL;
    case CONS: return cons(first(arguments), second(arguments));
    case CAR: return first(first(arguments));
    case CDR: return rest(first(arguments));
    case LIST: return arguments;
    case NOT: return first(arguments) ? NULL : truth;
    case IS_PAIR: return is(first(arguments), PAIR) ? truth : NULL;
    case IS_NUMBER: return is(first(arguments), NUMBER) ? truth : NULL;
    case PRINT: return print(first(arguments)), putchar('\n'), NULL;
    default: return arithmetic(operation, arguments);
  }
}

static Value *place(Value symbol, Value environment) {
  for (; environment; environment = environment->tail)
    if (environment->head->head == symbol) return &environment->head->tail;
  return &expect(symbol, SYMBOL)->global;
}

static Value evaluate(Value form, Value environment);

static Value evaluate_all(Value forms, Value environment) {
  if (!forms) return NULL;
  Value *head = protect(evaluate(first(forms), environment));
  Value tail = evaluate_all(forms->tail, environment);
  root_count--;
  return cons(*head, tail);
}

// Evaluates all but the last form of a body, and returns that one.
static Value lead_up(Value body, Value environment) {
  for (; rest(body); body = body->tail) evaluate(body->head, environment);
  return body->head;
}

// Either returns true with the value in *form, or leaves a form to go on with.
static bool step(Value *form, Value *environment, Value *held) {
  Value head = (*form)->head, tail = (*form)->tail;
  if (head == quote) return *form = first(tail), true;
  if (head == lambda) return *form = allocate(CLOSURE, tail, *environment), true;
  if (head == define && is(first(tail), PAIR)) {
    Value closure = allocate(CLOSURE, cons(rest(first(tail)), rest(tail)), *environment);
    return *form = expect(first(first(tail)), SYMBOL)->global = closure, true;
  }
  if (head == define || head == set) {
    Value v = evaluate(second(tail), *environment);
    return *form = *place(first(tail), *environment) = v, true;
  }
  if (head == if_) return *form = evaluate(first(tail), *environment) ? second(tail) : second(rest(tail)), false;
  if (head == cond) {
    while (tail && !evaluate(first(first(tail)), *environment)) tail = rest(tail);
    return *form = tail ? lead_up(rest(first(tail)), *environment) : NULL, false;
  }
  if (head == let) {
    for (Value bindings = first(tail); bindings; bindings = rest(bindings))
      *environment = cons(cons(first(first(bindings)), evaluate(second(first(bindings)), *environment)), *environment);
    return *form = lead_up(rest(tail), *environment), false;
  }

  *held = evaluate_all(*form, *environment);
  Value function = (*held)->head, arguments = (*held)->tail;
  if (is(function, PRIMITIVE)) return *form = apply_primitive(function->number, arguments), true;
  *environment = expect(function, CLOSURE)->tail;
  for (Value names = first(function->head); names; names = rest(names), arguments = rest(arguments))
    *environment = cons(cons(first(names), first(arguments)), *environment);
  return *form = lead_up(rest(function->head), *environment), false;
}

static Value evaluate(Value form, Value environment) {
  int base = root_count;
  Value *current = protect(form), *scope = protect(environment), *held = protect(NULL);
  bool done = false;
  while (!done && is(*current, PAIR)) done = step(current, scope, held);
  root_count = base;
  return !done && is(*current, SYMBOL) ? *place(*current, *scope) : *current;
}

static const char script[] =
    "(define (map f xs) (if xs (cons (f (car xs)) (map f (cdr xs))) ()))"
    "(define (fold f acc xs) (if xs (fold f (f acc (car xs)) (cdr xs)) acc))"
    "(define (filter keep xs) (cond ((not xs) ()) ((keep (car xs)) (cons (car xs) (filter keep (cdr xs)))) (t (filter keep (cdr xs)))))"
    "(define (range a b) (if (< a b) (cons a (range (+ a 1) b)) ()))"
    "(define (append xs ys) (if xs (cons (car xs) (append (cdr xs) ys)) ys))"
    "(define (sieve xs) (if xs (cons (car xs) (sieve (filter (lambda (n) (< 0 (mod n (car xs)))) (cdr xs)))) ()))"
    "(print (sieve (range 2 120)))"
    "(define (generator seed) (lambda (i) (set! seed (mod (+ (* seed 1103) 12345) 9973))))"
    "(define (sort xs) (if xs (let ((pivot (car xs)))"
    "  (append (sort (filter (lambda (x) (< x pivot)) (cdr xs))) (cons pivot (sort (filter (lambda (x) (not (< x pivot))) (cdr xs)))))) ()))"
    "(print (sort (map (generator 7) (range 0 80))))"
    "(define (safe column distance placed) (cond ((not placed) t) ((= (car placed) column) ())"
    "  ((= (car placed) (+ column distance)) ()) ((= (car placed) (- column distance)) ()) (t (safe column (+ distance 1) (cdr placed)))))"
    "(define (queens n left placed) (if (= left 0) 1"
    "  (fold + 0 (map (lambda (column) (if (safe column 1 placed) (queens n (- left 1) (cons column placed)) 0)) (range 0 n)))))"
    "(print (list 'queens (queens 6 6 ())))"
    "(define (sum a b) (cond ((= a 0) b) ((= b 0) a) (t (list '+ a b))))"
    "(define (product a b) (cond ((= a 0) 0) ((= b 0) 0) ((= a 1) b) ((= b 1) a) (t (list '* a b))))"
    "(define (derive e) (if (pair? e) (let ((a (car (cdr e))) (b (car (cdr (cdr e)))))"
    "  (if (= (car e) '+) (sum (derive a) (derive b)) (sum (product (derive a) b) (product a (derive b))))) (if (= e 'x) 1 0)))"
    "(print (derive (derive '(* (+ x 3) (* x (+ (* 2 x) y))))))";

int main(void) {
  static const struct { Value *symbol; const char *name; } keywords[] = {
      {&quote, "quote"}, {&if_, "if"}, {&cond, "cond"}, {&define, "define"}, {&set, "set!"}, {&lambda, "lambda"}, {&let, "let"}, {&truth, "t"},
  };
  for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) *keywords[i].symbol = intern(keywords[i].name, strlen(keywords[i].name));
  truth->global = truth;
  for (int i = 0; i < PRIMITIVES; i++) {
    Value symbol = intern(primitive_names[i], strlen(primitive_names[i]));
    symbol->global = number(i);
    symbol->global->tag = PRIMITIVE;
  }
  for (const char *text = script; *text;) evaluate(read_value(&text), NULL);
  printf("%d collections\n", collections);
  return 0;
}
