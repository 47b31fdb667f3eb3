SELECT sum((i * 3 + 1) % 7 + (i * 5 + 2) % 11 + (i * 7 + 3) % 13) FROM generate_series(1, 3000000) AS i WHERE i % 3 <> 1
