// The functions of domineering_bits.py, by hand. It plays every move of a tree to a depth,
// turning each child into its normal form, and prints the positions and the seconds.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
using U = uint64_t;
#define count __builtin_popcountll
int rows, columns, W;
U column;

int step(int player) { return player ? 1 : W; }
U spots(U empty, int player) { return empty & empty >> step(player); }
U least(U e) {
  U v = 0, h = 0, both = 0;
  for (int r = 0; r < rows; r++) v |= (e >> r * W & ((1 << W) - 1)) << (rows - 1 - r) * W;
  for (int c = 0; c < columns; c++) h |= (e >> c & column) << (columns - 1 - c), both |= (v >> c & column) << (columns - 1 - c);
  return std::min({e, v, h, both});
}
volatile U seen;
U walk(U e, int player, int depth) {
  seen = e = least(e);
  if (!spots(e, player) || !depth) return 1;
  std::pair<int, U> kids[64];
  int n = 0;
  for (U s = spots(e, player); s; s &= s - 1) {
    U child = e & ~((s & -s) | (s & -s) << step(player));
    kids[n++] = {64 * (count(spots(child, !player)) - count(spots(child, player))) + __builtin_ctzll(s), child};
  }
  std::sort(kids, kids + n);
  U total = 1;
  for (int i = 0; i < n; i++) total += walk(kids[i].second, !player, depth - 1);
  return total;
}
int main(int, char **word) {
  rows = atoi(word[1]), columns = atoi(word[2]), W = columns + 1;
  for (int r = 0; r < rows; r++) column |= 1ULL << r * W;
  clock_t began = clock();
  U total = walk(column * ((1 << columns) - 1), 0, atoi(word[3]));
  printf("[%llu, %f]\n", (unsigned long long)total, double(clock() - began) / CLOCKS_PER_SEC);
}
