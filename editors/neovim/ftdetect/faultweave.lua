vim.filetype.add({ extension = { weave = "faultweave" } })
