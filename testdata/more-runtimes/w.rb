def hot_leaf(n)
  sum = 0
  sum = (sum + n * n) % 1_000_003 while (n -= 1) > 0
  sum
end

def hot_top(n) = hot_leaf(n) + 1

puts (1..30_000).sum { hot_top(1000) }
