def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=7, help="How many processes test_kills.py kills")
