from mindseye.cli.main import main

main()
