// Runs inside QuickJS: parse a sheet's formulas, and recalculate it after each edit.

const total = (values) => values.reduce((sum, value) => sum + value, 0);
const functions = {
  SUM: total,
  MEDIAN: (values) => values.toSorted((a, b) => a - b)[values.length >> 1],
  SPREAD: (values) => Math.sqrt(total(values.map((v) => (v - total(values) / values.length) ** 2))),
  IF: (condition, yes, no) => (condition ? yes : no),
  ROUND: Math.round,
};
const operators = new Map([
  ["<", { level: 1, apply: (a, b) => a < b }],
  ["+", { level: 2, apply: (a, b) => a + b }],
  ["-", { level: 2, apply: (a, b) => a - b }],
  ["*", { level: 3, apply: (a, b) => (a * b) % 10007 }],
  ["/", { level: 3, apply: (a, b) => a / b }],
]);

// Turns a formula into a function of the sheet.
class Parser {
  constructor(formula) {
    this.tokens = formula.match(/[A-Z]+\d*|[\d.]+|\S/g).reverse();
  }

  accept(token) {
    return this.tokens.at(-1) === token && this.tokens.pop();
  }

  expression(level = 1) {
    let left = this.operand();
    for (let operator; (operator = operators.get(this.tokens.at(-1)))?.level >= level; ) {
      this.tokens.pop();
      const [a, b, { apply }] = [left, this.expression(operator.level + 1), operator];
      left = (sheet) => apply(a(sheet), b(sheet));
    }
    return left;
  }

  list() {
    const items = [];
    do items.push(this.expression());
    while (this.accept(","));
    if (!this.accept(")")) throw new SyntaxError("expected )");
    return items;
  }

  operand() {
    const token = this.tokens.pop();
    if (token === "(") return this.list()[0];
    if (!isNaN(token)) return () => Number(token);
    if (token in functions && this.accept("(")) {
      const operands = this.list();
      return (sheet) => functions[token](...operands.map((operand) => operand(sheet)));
    }
    if (!this.accept(":")) return (sheet) => sheet.value(token);
    const names = [];
    for (let row = +token.slice(1), last = parseInt(this.tokens.pop().substring(1)); row <= last; row++) names.push(token[0] + row);
    return (sheet) => names.map((name) => sheet.value(name));
  }
}

class Sheet {
  cells = Object.create(null);
  known = new Map();

  set(name, content) {
    this.cells[name] = String(content).startsWith("=") ? new Parser(content.slice(1)).expression() : () => content;
    this.known.clear();
  }

  value(name) {
    if (!this.known.has(name)) this.known.set(name, this.cells[name](this));
    return this.known.get(name);
  }
}

function show(value) {
  if (typeof value === "string") return `"${value.replace(/\b\w/g, (letter) => letter.toUpperCase())}"`;
  return value.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, " ").padStart(12);
}

function main({ rows, edits }) {
  const sheet = new Sheet();
  const names = rows.map((row, i) => row.map((_, j) => `${String.fromCharCode(65 + j)}${i + 1}`));
  rows.forEach((row, i) => row.forEach((content, j) => sheet.set(names[i][j], content)));
  return edits.map(([name, content]) => {
    sheet.set(name, content);
    return names.map((row) => row.map((cell) => show(sheet.value(cell))).join(";")).join("\n");
  });
}
