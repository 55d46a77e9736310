// A small chess engine on a 0x88 board. It counts the legal moves from known
// positions (perft), and then plays against itself with an alpha-beta search.
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EMPTY, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, KIND = 7, WHITE = 0, BLACK = 8 };
enum { OFF_BOARD = 0x88, MATE = 30000, MOST_MOVES = 256 };
static const char letters[] = ".PNBRQK..pnbrqk";
static const int values[] = {0, 100, 310, 325, 500, 900, 0};
static const int8_t steps[][9] = {
    [KNIGHT] = {-33, -31, -18, -14, 14, 18, 31, 33}, [BISHOP] = {-17, -15, 15, 17},          [ROOK] = {-16, -1, 1, 16},
    [QUEEN] = {-17, -16, -15, -1, 1, 15, 16, 17},    [KING] = {-17, -16, -15, -1, 1, 15, 16, 17},
};

typedef struct { uint8_t board[128], kings[2], side, castling, en_passant; } Position;
typedef struct { uint8_t from, to, promotion; int16_t promise; } Move;
typedef struct { Move moves[MOST_MOVES]; int count; } Moves;

static int forward(int side) { return side == WHITE ? 16 : -16; }
static bool slides(int kind) { return kind >= BISHOP && kind <= QUEEN; }

// Reads Forsyth-Edwards notation. Bit i of castling is the i-th right of "KQkq".
static Position parse(const char *fen) {
  Position p = {.en_passant = OFF_BOARD};
  for (int square = 0x70; *fen != ' '; fen++) {
    if (*fen == '/') square -= 24;
    else if (isdigit(*fen)) square += *fen - '0';
    else {
      int piece = strchr(letters, *fen) - letters;
      if ((piece & KIND) == KING) p.kings[piece / BLACK] = square;
      p.board[square++] = piece;
    }
  }
  p.side = fen[1] == 'w' ? WHITE : BLACK;
  static const char rights[] = "KQkq";
  for (fen += 3; *fen != ' '; fen++)
    if (*fen != '-') p.castling |= 1 << (strchr(rights, *fen) - rights);
  if (fen[1] != '-') p.en_passant = fen[1] - 'a' + 16 * (fen[2] - '1');
  return p;
}

static bool attacked(const Position *p, int square, int by) {
  for (int side = -1; side <= 1; side += 2) {
    int from = square - forward(by) + side;
    if (!(from & OFF_BOARD) && p->board[from] == (by | PAWN)) return true;
  }
  for (int kind = KNIGHT; kind <= KING; kind++) {
    if (kind == QUEEN) continue;
    for (const int8_t *step = steps[kind]; *step; step++) {
      for (int from = square + *step; !(from & OFF_BOARD); from += *step) {
        int piece = p->board[from];
        if (piece == (by | kind) || (slides(kind) && piece == (by | QUEEN))) return true;
        if (piece || !slides(kind)) break;
      }
    }
  }
  return false;
}

static bool in_check(const Position *p, int side) { return attacked(p, p->kings[side / BLACK], side ^ BLACK); }

static void add(Moves *list, const Position *p, int from, int to) {
  int mover = p->board[from] & KIND, victim = p->board[to] & KIND;
  int promise = victim ? 10 * values[victim] - values[mover] : 0;
  if (mover == PAWN && (to < 16 || to >= 0x70))
    for (int kind = QUEEN; kind >= KNIGHT; kind--) list->moves[list->count++] = (Move){from, to, kind, promise + values[kind]};
  else
    list->moves[list->count++] = (Move){from, to, EMPTY, promise};
}

static void add_pawn_moves(Moves *list, const Position *p, int from) {
  int ahead = from + forward(p->side);
  if (!p->board[ahead]) {
    add(list, p, from, ahead);
    if (from / 16 == (p->side == WHITE ? 1 : 6) && !p->board[ahead + forward(p->side)]) add(list, p, from, ahead + forward(p->side));
  }
  for (int to = ahead - 1; to <= ahead + 1; to += 2)
    if (!(to & OFF_BOARD) && (to == p->en_passant || (p->board[to] && (p->board[to] & BLACK) != p->side))) add(list, p, from, to);
}

// Lists the moves, among them those that leave the king in check.
static void generate(const Position *p, Moves *list) {
  list->count = 0;
  for (int from = 0; from < 128; from = (from + 9) & ~8) {
    int kind = p->board[from] & KIND;
    if (!kind || (p->board[from] & BLACK) != p->side) continue;
    if (kind == PAWN) add_pawn_moves(list, p, from);
    for (const int8_t *step = steps[kind]; *step; step++) {
      for (int to = from + *step; !(to & OFF_BOARD); to += *step) {
        if (!p->board[to] || (p->board[to] & BLACK) != p->side) add(list, p, from, to);
        if (p->board[to] || !slides(kind)) break;
      }
    }
  }
  int king = p->kings[p->side / BLACK], rights = p->castling >> (p->side == WHITE ? 0 : 2), enemy = p->side ^ BLACK;
  if (rights & 1 && !p->board[king + 1] && !p->board[king + 2] && !attacked(p, king, enemy) && !attacked(p, king + 1, enemy))
    add(list, p, king, king + 2);
  if (rights & 2 && !p->board[king - 1] && !p->board[king - 2] && !p->board[king - 3] && !attacked(p, king, enemy) && !attacked(p, king - 1, enemy))
    add(list, p, king, king - 2);
}

static int rights_lost(int square) {
  switch (square) {
    case 0x00: return 2;
    case 0x04: return 3;
    case 0x07: return 1;
    case 0x70: return 8;
    case 0x74: return 12;
    case 0x77: return 4;
    default: return 0;
  }
}

// Returns whether the move is legal.
static bool play(const Position *p, Move m, Position *next) {
  *next = *p;
  int kind = p->board[m.from] & KIND;
  next->board[m.to] = p->side | (m.promotion ? m.promotion : kind);
  next->board[m.from] = EMPTY;
  next->en_passant = kind == PAWN && abs(m.to - m.from) == 32 ? (m.from + m.to) / 2 : OFF_BOARD;
  if (kind == PAWN && m.to == p->en_passant) next->board[m.to - forward(p->side)] = EMPTY;
  if (kind == KING) {
    next->kings[p->side / BLACK] = m.to;
    if (abs(m.to - m.from) == 2) {
      next->board[m.to > m.from ? m.to + 1 : m.to - 2] = EMPTY;
      next->board[(m.from + m.to) / 2] = p->side | ROOK;
    }
  }
  next->castling &= ~(rights_lost(m.from) | rights_lost(m.to));
  next->side ^= BLACK;
  return !in_check(next, p->side);
}

static long perft(const Position *p, int depth) {
  if (depth == 0) return 1;
  Moves list;
  Position next;
  generate(p, &list);
  long leaves = 0;
  for (int i = 0; i < list.count; i++)
    if (play(p, list.moves[i], &next)) leaves += perft(&next, depth - 1);
  return leaves;
}

static int evaluate(const Position *p) {
  int score = 0;
  uint8_t pawn_files[2] = {0};
  for (int square = 0; square < 128; square = (square + 9) & ~8) {
    int piece = p->board[square], kind = piece & KIND, file = square & 7;
    if (!kind) continue;
    int rank = piece & BLACK ? 7 - square / 16 : square / 16, central = 14 - abs(2 * file - 7) - abs(2 * rank - 7);
    int worth = values[kind];
    switch (kind) {
      case PAWN:
        worth += rank * rank + central - (pawn_files[piece / BLACK] >> file & 1) * 15;
        pawn_files[piece / BLACK] |= 1 << file;
        break;
      case KNIGHT: worth += 4 * central; break;
      case BISHOP: worth += 2 * central - (rank == 0) * 10; break;
      case ROOK: worth += (rank == 6) * 20 + (file == 3 || file == 4) * 8; break;
      case KING: worth -= 5 * central + 10 * rank; break;
    }
    score += (piece & BLACK) == p->side ? worth : -worth;
  }
  return score;
}

static int by_promise(const void *a, const void *b) { return ((const Move *)b)->promise - ((const Move *)a)->promise; }

static long nodes;

// Below depth 0 only captures are tried, and the side to move may stand still.
static int search(const Position *p, int depth, int alpha, int beta, Move *best) {
  nodes++;
  if (depth <= 0) {
    int standing = evaluate(p);
    if (standing >= beta || depth < -3) return standing;
    if (standing > alpha) alpha = standing;
  }
  Moves list;
  Position next;
  generate(p, &list);
  qsort(list.moves, list.count, sizeof(Move), by_promise);
  bool moved = false;
  for (int i = 0; i < list.count && alpha < beta && (depth > 0 || list.moves[i].promise > 0); i++) {
    if (!play(p, list.moves[i], &next)) continue;
    moved = true;
    int score = -search(&next, depth - 1, -beta, -alpha, NULL);
    if (score > alpha) {
      alpha = score;
      if (best) *best = list.moves[i];
    }
  }
  return moved || depth <= 0 ? alpha : in_check(p, p->side) ? -MATE - depth : 0;
}

static void show(const Position *p) {
  for (int rank = 7; rank >= 0; rank--) {
    printf("%d ", rank + 1);
    for (int file = 0; file < 8; file++) printf(" %c", letters[p->board[16 * rank + file]]);
    putchar('\n');
  }
}

int main(void) {
  static const struct { const char *fen; int depth; long leaves; } known[] = {
      {"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -", 2, 400},
      {"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 2, 2039},
      {"8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 3, 2812},
  };
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    Position p = parse(known[i].fen);
    long leaves = perft(&p, known[i].depth);
    printf("perft %d of %s: %ld\n", known[i].depth, known[i].fen, leaves);
    if (leaves != known[i].leaves) return 1;
  }
  Position p = parse(known[0].fen), next;
  for (int ply = 0; ply < 10; ply++, p = next) {
    Move m = {0};
    int score = search(&p, 2, -2 * MATE, 2 * MATE, &m);
    if (m.from == m.to) break;
    play(&p, m, &next);
    printf("%2d. %c%c%d%c%c%d%s %+5d after %ld nodes\n", ply / 2 + 1, toupper(letters[p.board[m.from]]), 'a' + m.from % 16, 1 + m.from / 16,
           p.board[m.to] ? 'x' : '-', 'a' + m.to % 16, 1 + m.to / 16, in_check(&next, next.side) ? "+" : " ", score, nodes);
  }
  show(&p);
  return 0;
}
