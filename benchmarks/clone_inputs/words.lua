-- Builds a Markov chain of the words, sorts them, and writes text from the chain.
local following, words, count, last = {}, {}, 0, ""
for line in io.lines(arg[1]) do
  for word in line:gmatch("%a+") do
    if not following[last] then following[last], words[#words + 1] = {}, last end
    table.insert(following[last], word)
    last, count = word, count + 1
  end
end
table.sort(words, function(a, b) return a:reverse() < b:reverse() end)
math.randomseed(1)
local written = {}
for at = 1, count do
  local choices = following[last] or words
  last = choices[math.random(#choices)]
  written[(at - 1) % 12 + 1] = ("%s:%d"):format(last, #choices)
  if at % 12 == 0 then print(table.concat(written, " ")) end
end
