from dsnn_bench.cli.launch import launch

if __name__ == "__main__":
    launch()
