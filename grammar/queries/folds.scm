[(component) (machine) (state) (block) (fault) (tree) (failures) (failure) (mitigation)] @fold
