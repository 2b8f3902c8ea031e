from oddcam.cli import main

main()
