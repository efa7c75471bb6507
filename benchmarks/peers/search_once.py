"""One query in a new process, with Transformers and a stored FAISS index: search_once.py INDEX QUERY"""

import sys

import faiss
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

TOWER = "sentence-transformers/clip-ViT-B-32-multilingual-v1"
CACHED = {"local_files_only": True}  # vtx has fetched it, and asks the hub nothing either


@torch.inference_mode()
def main() -> None:
    index = faiss.read_index(sys.argv[1], faiss.IO_FLAG_MMAP_IFC)
    tokens = AutoTokenizer.from_pretrained(TOWER, **CACHED)([sys.argv[2]], return_tensors="pt")
    states = AutoModel.from_pretrained(TOWER, **CACHED)(tokens.input_ids).last_hidden_state
    dense = load_file(hf_hub_download(TOWER, "2_Dense/model.safetensors", **CACHED))["linear.weight"]
    print(index.search((states.mean(1) @ dense.T).numpy(), 10))


if __name__ == "__main__":
    main()
