vim.bo.commentstring = "// %s"
vim.bo.expandtab = true
vim.bo.shiftwidth = 2

-- Without the compiled grammar there are no colours from it, and all else still works.
pcall(vim.treesitter.start)

if vim.fn.executable("faultweave") == 1 then
  vim.lsp.start({
    name = "faultweave",
    cmd = { "faultweave", "lsp" },
    root_dir = vim.fs.root(0, ".git") or vim.fn.expand("%:p:h"),
  })
end
