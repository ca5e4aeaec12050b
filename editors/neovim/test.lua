-- Tries this folder's set-up against `faultweave lsp`: nvim --clean --headless -l editors/neovim/test.lua

vim.opt.runtimepath:append(vim.fs.dirname(vim.fn.fnamemodify(arg[0], ":p")))
vim.cmd("filetype plugin on | runtime! ftdetect/faultweave.lua")

local function await(what, condition)
  assert(vim.wait(60000, condition), "waited in vain for " .. what)
  print("ok: " .. what .. "\n")
end

local file = vim.fn.tempname() .. ".weave"
local machine = 'machine M "🔥" { initial state Früh { on go -> Frühh } }'
vim.fn.writefile({ "input go", machine, "hazard H = sent(go)" }, file)
vim.cmd.edit(file)

local typo = machine:find("Frühh", 1, true) - 1
await("a diagnostic at the typo", function()
  local first = vim.diagnostic.get(0)[1]
  return first ~= nil and first.lnum == 1 and first.col == typo
end)

vim.api.nvim_win_set_cursor(0, { 2, typo })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
await("the quick fix", function() return not vim.fn.getline(2):find("Frühh", 1, true) end)

vim.lsp.buf.definition()
await("the definition", function() return vim.fn.col(".") == machine:find("Früh", 1, true) end)

await("a finding of the search", function()
  local first = vim.diagnostic.get(0)[1]
  return first ~= nil and first.code == "hazard:H"
end)
-- The verdict comes before the causes, whose lens has the report.
vim.api.nvim_win_set_cursor(0, { 3, 7 })
await("a report", function()
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/codeLens", params, 60000))
  return reply.result[1].command.arguments ~= nil
end)
vim.lsp.buf.code_action({ apply = true })
await("the run in a buffer", function() return vim.fn.getline(1) == "H: reachable with no fault" end)
vim.cmd("qall!")
