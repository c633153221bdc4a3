component(models LINKS formats protocol LibTorch::LibTorch HEADERS torch_headers)
