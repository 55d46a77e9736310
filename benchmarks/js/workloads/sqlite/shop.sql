CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT UNIQUE, city TEXT, joined TEXT);
CREATE TABLE products (id INTEGER PRIMARY KEY, title TEXT, category TEXT, price REAL CHECK (price > 0), details TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customers, placed TEXT, state TEXT);
CREATE TABLE items (order_id INTEGER, line INTEGER, product INTEGER, quantity INTEGER, PRIMARY KEY (order_id, line)) WITHOUT ROWID;
CREATE TABLE audit (order_id INTEGER, change TEXT);
CREATE INDEX orders_by_customer ON orders (customer, placed);
CREATE TRIGGER log_state AFTER UPDATE OF state ON orders BEGIN
  INSERT INTO audit VALUES (new.id, old.state || ' to ' || new.state);
END;
CREATE VIEW totals AS
  SELECT o.id, o.customer, o.placed, o.state, sum(i.quantity * p.price) AS total
  FROM orders o JOIN items i ON i.order_id = o.id JOIN products p ON p.id = i.product GROUP BY o.id;

-- The rows are loaded here.

CREATE INDEX items_by_product ON items (product);
ANALYZE;
SELECT strftime('%Y-%m', placed) AS month, count(*), round(sum(total), 2) FROM totals WHERE state <> 'returned' GROUP BY month;
SELECT c.name, c.city, printf('%.2f', sum(total)) AS spent FROM totals t JOIN customers c ON c.id = t.customer
  GROUP BY c.id ORDER BY sum(total) DESC LIMIT 50;
SELECT category, title, sold FROM (
  SELECT category, title, sum(quantity) AS sold, rank() OVER (PARTITION BY category ORDER BY sum(quantity) DESC) AS place
  FROM items JOIN products p ON p.id = product GROUP BY p.id) WHERE place <= 2;
SELECT a.product, b.product, count(*) AS together FROM items a JOIN items b ON a.order_id = b.order_id AND a.product < b.product
  GROUP BY 1, 2 HAVING together > 2 ORDER BY together DESC, 1, 2 LIMIT 30;
SELECT upper(name), substr(email, instr(email, '@') + 1) FROM customers c
  WHERE name LIKE '%an%' AND NOT EXISTS (SELECT 1 FROM orders WHERE customer = c.id AND state = 'returned') ORDER BY name COLLATE NOCASE;
SELECT json_extract(details, '$.weight') / 100 AS class, avg(quantity), count(DISTINCT order_id) FROM products p JOIN items ON product = p.id GROUP BY class;
SELECT customer, max(gap) FROM (
  SELECT customer, julianday(placed) - julianday(lag(placed) OVER (PARTITION BY customer ORDER BY placed)) AS gap FROM orders)
  GROUP BY customer ORDER BY 2 DESC LIMIT 20;
UPDATE orders SET state = 'sent' WHERE state = 'paid' AND placed < '2022';
UPDATE products SET price = round(price * 1.07, 2) WHERE category IN (SELECT city FROM customers WHERE id % 97 = 0);
DELETE FROM items WHERE order_id IN (SELECT id FROM orders WHERE state = 'returned');
SELECT change, count(*) FROM audit GROUP BY change;
SELECT city, group_concat(DISTINCT state) FROM customers c LEFT JOIN orders o ON o.customer = c.id GROUP BY city;
PRAGMA integrity_check;
