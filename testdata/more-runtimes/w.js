function hotLeaf(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i * i) % 1000003; return s; }
function hotTop(n) { let s = 0; for (let i = 0; i < n; i++) s += hotLeaf(2000); return s; }
console.log(hotTop(20000));
